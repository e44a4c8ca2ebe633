package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice/sluice/document"
)

// bogofilter registers all of train with default settings, and returns each test message's spamicity.
func bogofilter(train, test []document.Example) ([]float64, error) {
	dir, err := os.MkdirTemp("", "sluice-bogofilter-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	files := map[string][]string{}
	for i, e := range append(train[:len(train):len(train)], test...) {
		group := "test"
		if i < len(train) {
			group = e.Labels[0]
		}
		path := filepath.Join(dir, strconv.Itoa(i))
		if err := os.WriteFile(path, []byte(e.Text), 0o600); err != nil {
			return nil, err
		}
		files[group] = append(files[group], path)
	}
	var output []byte
	for _, step := range [][2]string{{"spam", "-s"}, {"ham", "-n"}, {"test", "-TT"}} {
		// -C ignores configuration files, -b reads file names, and -e exits with 0 whatever the verdict.
		cmd := exec.Command("bogofilter", "-C", "-d", dir, "-b", "-e", step[1])
		cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(files[step[0]], "\n")+"\n"), os.Stderr
		if output, err = cmd.Output(); err != nil {
			return nil, fmt.Errorf("bogofilter (Debian's package of that name): %w", err)
		}
	}
	var scores []float64
	for line := range strings.Lines(string(output)) {
		score, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' ')+1:]), 64)
		if err != nil {
			return nil, fmt.Errorf("bogofilter printed %q", line)
		}
		scores = append(scores, score)
	}
	if len(scores) != len(test) {
		return nil, fmt.Errorf("bogofilter gave %d scores for %d messages", len(scores), len(test))
	}
	return scores, nil
}
