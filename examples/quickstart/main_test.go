package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestNewTicketsGetTheRightLabels(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, unseen); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "learned 80 ") {
		t.Errorf("not all of the sample was learned:\n%s", &out)
	}
	for i, label := range []string{"billing", "shipping", "account", "bug", "billing"} {
		row := regexp.QuoteMeta(unseen[i]) + " +" + regexp.QuoteMeta(label) + ` +\d+% +\w`
		if !regexp.MustCompile(row).MatchString(out.String()) || strings.Contains(sample, unseen[i]) {
			t.Errorf("%q should be new, and get %s:\n%s", unseen[i], label, &out)
		}
	}
}
