// Package lab is what the benchmarks share: a scratch folder, the real binary,
// processes whose time and memory are measured, workloads and tables.
package lab

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Lab is one run of a benchmark.
type Lab struct {
	// Data is the folder of data sets.
	Data string
	// Binary is the sluice program.
	Binary string

	dir      string
	cleanups []func()
}

// Main parses the flags, of which the caller has defined its own, sets up a Lab,
// calls run and cleans up, also after an interrupt.
func Main(run func(context.Context, *Lab) error) {
	binary := flag.String("sluice", "", "measure this `program` instead of building ./cmd/sluice")
	parent := flag.String("work", "", "the `folder` for scratch files, on the disk to measure (default: the temporary one)")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: %s [flags] DATA\n", filepath.Base(os.Args[0]))
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	l := &Lab{Data: flag.Arg(0), Binary: *binary}
	err := l.open(ctx, *parent)
	if err == nil {
		started := time.Now()
		fmt.Printf("%s, %d cores, %s.\n", processor(), runtime.NumCPU(), runtime.Version())
		err = run(ctx, l)
		Notef("took %s", time.Since(started).Round(time.Second))
	}
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	stop()
	Exit(err)
}

// Exit ends the program, with a failure if err is not nil.
func Exit(err error) {
	if err != nil {
		Notef("%v", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (l *Lab) open(ctx context.Context, parent string) (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("the benchmarks read memory figures from /proc, so they need Linux")
	}
	if _, err := os.Stat(filepath.Join(l.Data, "sms")); err != nil {
		return fmt.Errorf("%s is not the folder of data sets (see bench/README.md): %w", l.Data, err)
	}
	// A variable such as SLUICE_SERVER would point the commands at real models.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SLUICE_") {
			_ = os.Unsetenv(name)
		}
	}
	if l.dir, err = os.MkdirTemp(parent, "sluice-bench-"); err != nil {
		return err
	}
	l.Cleanup(func() { _ = os.RemoveAll(l.dir) })
	if l.Binary != "" {
		return nil
	}
	l.Binary = l.Path("sluice")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", l.Binary, "github.com/sluice/sluice/cmd/sluice").CombinedOutput(); err != nil {
		return fmt.Errorf("building sluice: %w\n%s", err, output)
	}
	return nil
}

// Cleanup has Main call f at the end.
func (l *Lab) Cleanup(f func()) { l.cleanups = append(l.cleanups, f) }

// Path returns a name in the scratch folder.
func (l *Lab) Path(name string) string { return filepath.Join(l.dir, name) }

// Fresh is Path, with whatever had that name removed.
func (l *Lab) Fresh(name string) string {
	_ = os.RemoveAll(l.Path(name)) // a failure shows as soon as the name is used
	return l.Path(name)
}

// Notef reports progress, on standard error so that the tables stay clean.
func Notef(format string, args ...any) { fmt.Fprintf(os.Stderr, "# "+format+"\n", args...) }

func processor() string {
	if name, err := procValue("/proc/cpuinfo", "model name"); err == nil {
		return name
	}
	return runtime.GOARCH
}

// A Choice is a flag that picks some of a list of names, all by default.
type Choice struct{ known, Picked []string }

// Choose defines such a flag.
func Choose(name, what string, known ...string) *Choice {
	c := &Choice{known, known}
	flag.Var(c, name, "the `"+what+"` to measure, separated by commas")
	return c
}

func (c *Choice) String() string { return strings.Join(c.Picked, ",") }

// Set implements flag.Value.
func (c *Choice) Set(list string) error {
	c.Picked = strings.Split(list, ",")
	for _, name := range c.Picked {
		if !slices.Contains(c.known, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(c.known, ", "))
		}
	}
	return nil
}

// Has reports whether name was picked.
func (c *Choice) Has(name string) bool { return slices.Contains(c.Picked, name) }
