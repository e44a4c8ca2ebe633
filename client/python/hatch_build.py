"""Generates the stubs from the repository's proto folder whenever the package is built."""

from importlib.resources import files
from pathlib import Path
from shutil import rmtree
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():  # A source distribution carries its stubs.
            return
        proto, source = root.parents[1] / "proto", root / "src"
        stubs = source / "sluice" / "v1"
        rmtree(stubs, ignore_errors=True)
        includes = [f"-I{proto}", f"-I{files('grpc_tools') / '_proto'}"]
        outputs = [f"--{kind}_out={source}" for kind in ("python", "pyi", "grpc_python")]
        if protoc.main(["protoc", *includes, *outputs, *map(str, proto.glob("sluice/v1/*.proto"))]):
            raise RuntimeError(f"cannot generate stubs from {proto}: build from a whole checkout")
        (stubs / "__init__.py").touch()
