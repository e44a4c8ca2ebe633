package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sluice": main})
}

// scriptCommands are the scripts' own verbs. Test files add theirs from init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){}

// TestScripts runs each transcript in testdata/script with a data folder of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join("testdata", "script"),
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SLUICE_DATA", filepath.Join(env.WorkDir, "data"))
			return nil
		},
	})
}
