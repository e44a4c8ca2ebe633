# shellcheck shell=bash
# Installs what a step needs. Steps source this from the repository's root.

# need COMMAND PACKAGE... installs Debian's packages unless the command is there.
need() {
  command -v "$1" >/dev/null || install_packages "${@:2}"
}

install_packages() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# install_servers is install_packages for servers that tests start for themselves,
# so the system's own must not start.
install_servers() (
  policy=/usr/sbin/policy-rc.d
  if [ ! -e $policy ]; then
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
    trap 'rm -f $policy' EXIT
  fi
  install_packages "$@"
)

# fuzz PACKAGE TARGET RUNS is go test -fuzz, guided by the coverage of this module alone.
# To instrument all that it imports would take far longer than the runs.
fuzz() (
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  go test -c -gcflags="$(go list -m)/...=-d=libfuzzer" -o "$work/test" "$1"
  cd "$1" || exit
  "$work/test" -test.run '^$' -test.fuzz "$2" -test.fuzztime "$3x" -test.fuzzminimizetime 1x -test.fuzzcachedir "$work" 2>&1 | tee "$work/log"
  grep -q 'new interesting' "$work/log" || { echo "$1 has no target $2, or it ran without coverage" >&2; exit 1; }
)

# need_nginx exports SLUICE_NGINX, which turns on the conformance cases behind it.
need_nginx() {
  export SLUICE_NGINX=/usr/sbin/nginx
  [ -x $SLUICE_NGINX ] || install_servers nginx-light
}

# need_llama_server exports SLUICE_LLAMA_SERVER. Debian 12 has none, so it comes from
# conda-forge. Without micromamba it says so and returns 1, so that its tests are skipped.
need_llama_server() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/sluice-llama
  export SLUICE_LLAMA_SERVER=${SLUICE_LLAMA_SERVER:-$prefix/bin/llama-server}
  [ ! -x "$SLUICE_LLAMA_SERVER" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "SKIPPED the tests with llama-server: install micromamba, or set SLUICE_LLAMA_SERVER" >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge 'llama.cpp=*=cpu*' || exit
}

# need_scikit_learn exports SLUICE_PYTHON, an interpreter that has it.
need_scikit_learn() {
  local venv=${XDG_CACHE_HOME:-$HOME/.cache}/sluice-evaluation
  [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check scikit-learn==1.9.1
  export SLUICE_PYTHON=$venv/bin/python
}
