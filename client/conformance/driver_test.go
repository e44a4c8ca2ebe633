package conformance

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// A command is one line to a driver.
type command struct {
	Op string `json:"op"`

	Address string `json:"address,omitempty"`
	TLS     bool   `json:"tls,omitempty"`
	CA      string `json:"ca,omitempty"`
	Cert    string `json:"cert,omitempty"`
	Key     string `json:"key,omitempty"`
	Token   string `json:"token,omitempty"`
	RetryMs int    `json:"retryMs,omitempty"`

	Model     string `json:"model,omitempty"`
	Port      int    `json:"port,omitempty"`
	Lone      bool   `json:"lone,omitempty"`
	TimeoutMs int    `json:"timeoutMs,omitempty"`
	Producer  string `json:"producer,omitempty"`
	Sequence  uint64 `json:"sequence,omitempty"`
	Top       int    `json:"top,omitempty"`
	Explain   bool   `json:"explain,omitempty"`
	Against   string `json:"against,omitempty"`
	Remember  bool   `json:"remember,omitempty"`
	Next      int    `json:"next,omitempty"`
	Method    string `json:"method,omitempty"`
	Other     string `json:"other,omitempty"`
}

// An event is one line from a driver.
type event struct {
	Prediction json.RawMessage `json:"prediction,omitempty"`
	Rejected   *rejection      `json:"rejected,omitempty"`
	Done       *outcome        `json:"done,omitempty"`
}

type rejection struct {
	Index  int
	Code   string
	Reason string
}

type outcome struct {
	Learned, Duplicates, Taken int
	Error, Message             string
	Unknown                    bool
}

// A driver makes one client's calls on the runner's behalf.
type driver struct {
	commands *json.Encoder
	events   chan event
	// ended says why events was closed.
	ended error
}

// startDriver runs the shell command in SLUICE_DRIVER, or else the Go client in this process.
func startDriver(t *testing.T) *driver {
	commandsIn, commandsOut, err := os.Pipe()
	must(t, err)
	eventsIn, eventsOut := io.Pipe()
	serve := func() error { return driveGoClient(commandsIn, eventsOut) }
	if line := os.Getenv("SLUICE_DRIVER"); line != "" {
		ctx, kill := context.WithCancel(context.Background())
		t.Cleanup(kill)
		cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+line)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = commandsIn, eventsOut, os.Stderr
		serve = cmd.Run
	}
	exited := make(chan error, 1)
	go func() {
		err := serve()
		exited <- err
		eventsOut.CloseWithError(err)
	}()
	t.Cleanup(func() {
		defer commandsIn.Close()
		commandsOut.Close()
		if t.Failed() {
			return
		}
		select {
		case err := <-exited:
			must(t, err)
		case <-time.After(patience):
			t.Error("the driver did not exit: does the client leave something running?")
		}
	})

	d := &driver{commands: json.NewEncoder(commandsOut), events: make(chan event, 1<<14)}
	go func() {
		defer close(d.events)
		for decoder := json.NewDecoder(eventsIn); ; {
			var e event
			if d.ended = decoder.Decode(&e); d.ended != nil {
				return
			}
			d.events <- e
		}
	}()
	return d
}

func (d *driver) next(t *testing.T) event {
	t.Helper()
	select {
	case e, ok := <-d.events:
		if !ok {
			t.Fatalf("the driver exited, or wrote something that is not an event: %v", d.ended)
		}
		return e
	case <-time.After(patience):
		t.Fatal("the driver has gone quiet")
		return event{}
	}
}
