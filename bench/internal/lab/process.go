package lab

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Usage is what a whole process took.
type Usage struct {
	Wall, CPU time.Duration
	// Peak is its largest resident memory, in bytes.
	Peak uint64
}

// Run measures a program, whose output goes to the null device.
func Run(ctx context.Context, program string, args ...string) (Usage, error) {
	return run(ctx, nil, program, args)
}

// Output is Run for a program whose output is wanted.
func Output(ctx context.Context, program string, args ...string) ([]byte, Usage, error) {
	var stdout bytes.Buffer
	usage, err := run(ctx, &stdout, program, args)
	return stdout.Bytes(), usage, err
}

// Sluice measures a command that works on the data folder dir.
func (l *Lab) Sluice(ctx context.Context, dir string, args ...string) (Usage, error) {
	return Run(ctx, l.Binary, append([]string{"--data", dir}, args...)...)
}

func run(ctx context.Context, stdout io.Writer, program string, args []string) (Usage, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return Usage{}, err
	}
	// The peak that wait reports would include this process's own, which Linux
	// carries across fork and exec.
	exited, peak := make(chan struct{}), make(chan uint64)
	go func() {
		var latest uint64
		for {
			select {
			case <-time.After(10 * time.Millisecond):
				latest = max(latest, memory(cmd.Process.Pid, "VmHWM"))
			case <-exited:
				peak <- latest
				return
			}
		}
	}()
	err := cmd.Wait()
	wall := time.Since(started)
	close(exited)
	usage := Usage{Wall: wall, CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), Peak: <-peak}
	if err != nil {
		return usage, fmt.Errorf("%.200s: %w\n%s", cmd, err, tail(stderr.Bytes()))
	}
	return usage, nil
}

func tail(output []byte) []byte { return output[max(0, len(output)-2000):] }

// memory returns a figure of /proc/PID/status in bytes, or 0 once the process is gone.
func memory(pid int, figure string) uint64 {
	value, _ := procValue(fmt.Sprintf("/proc/%d/status", pid), figure)
	kibibytes, _ := strconv.ParseUint(strings.TrimSuffix(value, " kB"), 10, 64)
	return kibibytes << 10
}

func procValue(path, key string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(content)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, key)
}

// BestOfEach has the trials take turns, and returns the shortest time that each reports.
func BestOfEach(rounds int, trials ...func() (time.Duration, error)) ([]time.Duration, error) {
	best := make([]time.Duration, len(trials))
	for round := range rounds {
		for i, trial := range trials {
			took, err := trial()
			if err != nil {
				return nil, err
			}
			if round == 0 || took < best[i] {
				best[i] = took
			}
		}
	}
	return best, nil
}

// Time returns how long f takes.
func Time(f func() error) (time.Duration, error) {
	started := time.Now()
	err := f()
	return time.Since(started), err
}

// SelfTimed runs a Python script that prints the seconds of the part that counts,
// which leaves out starting Python and reading the input.
func SelfTimed(ctx context.Context, python, script string, args ...string) (time.Duration, error) {
	seconds, _, err := Output(ctx, python, append([]string{"-c", script}, args...)...)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strings.TrimSpace(string(seconds)) + "s")
}
