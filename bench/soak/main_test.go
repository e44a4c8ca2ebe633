package main

import "testing"

func TestALeakIsToldFromATableThatFills(t *testing.T) {
	var filling, leaking []float64
	for second := range 600 {
		mebibytes := float64(min(50+second, 200) + second%20) // with the collector's sawtooth
		filling = append(filling, mebibytes*(1<<20))
		leaking = append(leaking, (mebibytes+float64(second)/10)*(1<<20))
	}
	if _, _, level := levelsOff(filling); !level {
		t.Error("memory that stopped growing failed")
	}
	if _, _, level := levelsOff(leaking); level {
		t.Error("a leak of 100 KiB a second passed")
	}
}
