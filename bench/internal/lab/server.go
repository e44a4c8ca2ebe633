package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sluice/sluice/client"
	sluicev1 "github.com/sluice/sluice/gen/sluice/v1"
)

// A Server is a process that listens on loopback.
type Server struct {
	Addr string `json:"grpc"`
	HTTP string `json:"http"`
	// Client is connected to Addr until the server is stopped.
	Client *client.Client `json:"-"`

	cmd *exec.Cmd
	log string
}

// Serve starts `sluice serve` on the data folder dir and waits until it is ready.
func (l *Lab) Serve(ctx context.Context, dir string, flags ...string) (*Server, error) {
	args := []string{"serve", "--data", dir, "--json", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}
	return l.Listen(ctx, l.Binary, append(args, flags...)...)
}

// Listen starts a program that prints its addresses as `sluice serve --json` does.
func (l *Lab) Listen(ctx context.Context, program string, args ...string) (*Server, error) {
	log, err := os.CreateTemp(l.dir, "server-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s := &Server{cmd: exec.CommandContext(ctx, program, args...), log: log.Name()}
	s.cmd.Stderr = log
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	l.Cleanup(s.Kill)
	if err := json.NewDecoder(stdout).Decode(s); err != nil {
		return nil, fmt.Errorf("%s did not start: %w\n%s", s.cmd, err, tail(s.Log()))
	}
	s.Client, err = client.New([]string{s.Addr})
	return s, err
}

// Log returns what the server has written to standard error.
func (s *Server) Log() []byte {
	log, _ := os.ReadFile(s.log)
	return log
}

// Peak returns the most resident memory that the server has had, in bytes.
func (s *Server) Peak() uint64 { return memory(s.cmd.Process.Pid, "VmHWM") }

// Resident returns the server's resident memory, in bytes.
func (s *Server) Resident() uint64 { return memory(s.cmd.Process.Pid, "VmRSS") }

// Stop shuts the server down cleanly.
func (s *Server) Stop() error {
	if err := s.end(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stopping the server: %w\n%s", err, tail(s.Log()))
	}
	return nil
}

// Kill ends the server at once, if it still runs.
func (s *Server) Kill() { _ = s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) error {
	if s.cmd.ProcessState != nil {
		return nil
	}
	if s.Client != nil {
		_ = s.Client.Close()
	}
	_ = s.cmd.Process.Signal(signal) // Wait says how it ended
	return s.cmd.Wait()
}

// CPU returns the processor time that the server has used.
func (s *Server) CPU() time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.cmd.Process.Pid))
	// After the program's name, the 12th and 13th fields count hundredths of a second.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond
}

// Describe returns a model's description, with its digest.
func (s *Server) Describe(ctx context.Context, model string) (*sluicev1.Model, error) {
	response, err := s.Client.Models().GetModel(ctx, &sluicev1.GetModelRequest{Model: model, WithDigest: true})
	return response.GetModel(), err
}
