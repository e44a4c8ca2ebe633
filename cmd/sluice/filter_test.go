package main

import (
	"net"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["silent-server"] = silentServer }

// silentServer sets $SILENT to an address that takes connections and never answers.
func silentServer(ts *testscript.TestScript, _ bool, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { listener.Close() })
	ts.Setenv("SILENT", listener.Addr().String())
}
