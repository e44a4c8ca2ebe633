package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sluice": main})
}

// scriptCommands are the scripts' own verbs. Test files add theirs from init.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"same-digest": sameDigest,
}

// TestScripts runs each transcript in testdata/script with a data folder of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join("testdata", "script"),
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SLUICE_DATA", filepath.Join(env.WorkDir, "data"))
			messages, err := os.ReadFile(filepath.Join("testdata", "messages.csv"))
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "messages.csv"), messages, 0o600)
		},
	})
}

// sameDigest checks that two models, or versions, have learned the same.
func sameDigest(ts *testscript.TestScript, negated bool, args []string) {
	var digests [2]string
	for i, name := range args {
		ts.Check(ts.Exec("sluice", "info", name, "--json"))
		var info struct{ Digest string }
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &info))
		digests[i] = info.Digest
	}
	if digests[0] == "" || (digests[0] == digests[1]) == negated {
		ts.Fatalf("the digests of %v are %q", args, digests)
	}
}
