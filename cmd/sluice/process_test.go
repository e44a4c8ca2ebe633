package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/sluicetest"
)

// A workspace runs the program on a data folder of its own, for what a script
// cannot do: signals, live pipes and commands side by side.
type workspace struct {
	*testing.T
	dir   string
	flags []string
}

// eachBackend runs a test on a folder, and through a server.
func eachBackend(t *testing.T, test func(w *workspace)) {
	t.Run("folder", func(t *testing.T) { test(&workspace{T: t, dir: t.TempDir()}) })
	t.Run("server", func(t *testing.T) {
		w := &workspace{T: t, dir: t.TempDir()}
		w.flags = []string{"--server", w.serve()}
		test(w)
	})
}

func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), "sluice", append(args, w.flags...)...)
	cmd.Env = []string{"SLUICE_DATA=" + filepath.Join(w.dir, "data")}
	return cmd
}

func (w *workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) run(args ...string) string {
	w.Helper()
	var stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Errorf("sluice %s: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// A running is a command with both of its ends open.
type running struct {
	*exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func (w *workspace) start(args ...string) *running {
	r := &running{Cmd: w.command(args...)}
	r.Stderr = &r.stderr
	var err error
	r.in, err = r.StdinPipe()
	w.check(err)
	out, err := r.StdoutPipe()
	w.check(err)
	r.out = bufio.NewReader(out)
	w.check(r.Start())
	w.Cleanup(func() { _ = r.Wait() })
	return r
}

func (w *workspace) serve(flags ...string) (address string) {
	var ready struct{ GRPC string }
	w.check(json.NewDecoder(w.start(append([]string{"serve", "--json", "--listen", "127.0.0.1:0", "--http", "off"}, flags...)...).out).Decode(&ready))
	return ready.GRPC
}

type modelState struct {
	Examples int
	Digest   string
}

// state is zero while the model does not exist.
func (w *workspace) state(name string) (state modelState) {
	if out, err := w.command("info", name, "--json").Output(); err == nil {
		w.check(json.Unmarshal(out, &state))
	}
	return state
}

func (w *workspace) awaitExamples(name string, least int) {
	for deadline := time.Now().Add(time.Minute); w.state(name).Examples < least; {
		if time.Now().After(deadline) {
			w.Fatalf("%s has not reached %d examples", name, least)
		}
	}
}

// writeRows writes a synthetic file whose labels follow a word.
func (w *workspace) writeRows(n int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []byte
	for range n {
		label := random.IntN(3)
		rows = fmt.Appendf(rows, "{\"label\":\"l%d\",\"text\":\"w%d hint%d w%d\"}\n", label, random.IntN(500), label, random.IntN(500))
	}
	path := filepath.Join(w.dir, "rows.jsonl")
	w.check(os.WriteFile(path, rows, 0o600))
	return path
}

func TestScoreAnswersEachLineOfALivePipe(t *testing.T) {
	eachBackend(t, func(w *workspace) {
		w.run("learn", "m", "testdata/messages.csv")
		score := w.start("score", "m", "--json")
		for text, label := range map[string]string{"claim a free prize": "spam", "lunch at home": "ham", "win cash now": "spam"} {
			fmt.Fprintln(score.in, text)
			if line, err := score.out.ReadString('\n'); !strings.Contains(line, `"label":"`+label) {
				w.Fatalf("%q gave %q, %v", text, line, err)
			}
		}
		w.run("learn", "m", "testdata/messages.csv") // a reader keeps no writer out
		w.check(score.in.Close())
		w.check(score.Wait())
	})
}

func TestScoreKeepsTheOrderOfALongFile(t *testing.T) {
	const rows = 30_000
	eachBackend(t, func(w *workspace) {
		path := w.writeRows(rows)
		w.run("learn", "m", path)
		input, err := os.ReadFile(path)
		w.check(err)
		label := regexp.MustCompile(`(?m)^\{"label":"l\d"`)
		if want, got := label.FindAllString(string(input), -1), label.FindAllString(w.run("score", "m", path, "--json", "--top", "40"), -1); len(got) != rows || strings.Join(got, "") != strings.Join(want, "") {
			w.Errorf("%d results, and not in the rows' order", len(got))
		}
	})
}

func TestInterruptedStreamSaysHowFarItGot(t *testing.T) {
	eachBackend(t, func(w *workspace) {
		learn := w.start("learn", "m")
		fmt.Fprint(learn.in, "{\"label\":\"a\",\"text\":\"one\"}\n{\"label\":\"b\",\"text\":\"two\"}\n")
		w.awaitExamples("m", 2)
		w.check(learn.Process.Signal(os.Interrupt))
		if err := learn.Wait(); err == nil || !regexp.MustCompile(`after learning 2 rows, up to and including .* line 2`).Match(learn.stderr.Bytes()) {
			w.Errorf("got %v and %s", err, &learn.stderr)
		}
	})
}

func TestRunsOnOneFileAtOnceAreAPassEach(t *testing.T) {
	const rows, runs = 2000, 3
	eachBackend(t, func(w *workspace) {
		path := w.writeRows(rows)
		var all sync.WaitGroup
		for range runs {
			all.Go(func() { w.run("learn", "m", path) })
		}
		all.Wait()
		if got := w.state("m").Examples; got != rows*runs {
			w.Errorf("the model has %d examples", got)
		}
	})
}

func TestFolderGoesThroughItsServerAndItsLimits(t *testing.T) {
	w := &workspace{T: t, dir: t.TempDir()}
	address := w.serve("--max-text-bytes", "45")
	if out, err := w.command("learn", "m", "testdata/messages.csv").CombinedOutput(); err == nil || !strings.Contains(string(out), "limit is 45") {
		t.Errorf("got %v and %s", err, out)
	}
	w.run("learn", "m", w.writeRows(7))
	w.flags = []string{"--server", address}
	if got := w.state("m").Examples; got != 7 {
		t.Errorf("the server has %d examples", got)
	}
}

func TestReachesAServerBehindTLSAndATokenFromTheEnvironment(t *testing.T) {
	const secret = "a-synthetic-learn-token"
	w := &workspace{T: t, dir: t.TempDir()}
	certificates, tokens := sluicetest.Certificates(t), filepath.Join(w.dir, "tokens")
	w.check(os.WriteFile(tokens, []byte(secret+" learn\n"), 0o600))
	address := w.serve(append(certificates.Flags(), "--tokens", tokens)...)
	learn := func(environment ...string) (string, error) {
		cmd := w.command("learn", "m", "testdata/messages.csv")
		cmd.Env = append(environment, "SLUICE_SERVER="+address)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := learn("SLUICE_TLS_CA="+certificates.CA, "SLUICE_TOKEN="+secret); err != nil || !strings.Contains(out, "Learned 20") {
		t.Errorf("got %v and %s", err, out)
	}
	for _, half := range []string{"SLUICE_TLS_CA=" + certificates.CA, "SLUICE_TOKEN=" + secret} {
		if out, err := learn(half); err == nil {
			t.Errorf("with only %s: %s", half, out)
		}
	}
}

var stoppedAfter = regexp.MustCompile(`after learning ([\d,]+) of`)

func TestResumeEqualsAnUninterruptedRun(t *testing.T) {
	eachBackend(t, func(w *workspace) {
		for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
			// Whether the signal lands in mid-run is a race, which a longer file wins.
			rows := 100_000
			for !w.interruptAndResume(signal, rows) {
				if rows *= 3; rows > 10_000_000 {
					w.Fatal("no run was cut short")
				}
			}
		}
	})
}

func (w *workspace) interruptAndResume(signal os.Signal, rows int) (cutShort bool) {
	path, name := w.writeRows(rows), fmt.Sprintf("%v-%d", signal, rows)
	learn := w.start("learn", name, path)
	w.awaitExamples(name, 1)
	w.check(learn.Process.Signal(signal))
	failed := learn.Wait() != nil
	before := w.state(name).Examples
	if before == rows {
		return false
	}
	if signal == os.Interrupt {
		said := stoppedAfter.FindStringSubmatch(learn.stderr.String())
		if !failed || said == nil || strings.ReplaceAll(said[1], ",", "") != strconv.Itoa(before) {
			w.Errorf("the model has %d examples, and the run said: %s", before, &learn.stderr)
		}
	}
	w.run("learn", name, path, "--resume")
	w.run("learn", name+"-whole", path)
	if got, want := w.state(name), w.state(name+"-whole"); got != want || got.Examples != rows {
		w.Errorf("after %v at row %d: resumed %v, uninterrupted %v", signal, before, got, want)
	}
	return true
}
