package hashing

import "testing"

func with(c Config, change func(*Config)) Config {
	change(&c)
	return c
}

func featurizer(t interface{ Fatal(...any) }, c Config) *Featurizer {
	f, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

var _ testing.T
