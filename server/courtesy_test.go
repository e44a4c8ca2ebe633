package server

import (
	"testing"
	"time"
)

func TestLearningYieldsOnlyToSmallScoresAndWhileItKeepsUp(t *testing.T) {
	const batch = 100 << 10
	var c courtesy
	now := time.Unix(1e9, 0)
	if c.scoring(now, batch); c.yields(now, batch, batch) {
		t.Error("it yields to a batch")
	}
	if c.scoring(now, 200); !c.yields(now.Add(presence/2), batch, batch) {
		t.Error("it does not yield to a single document")
	}
	if c.yields(now, batch, behindBytes) || c.yields(now, 200, 200) || c.yields(now.Add(presence), batch, batch) {
		t.Error("it yields when it is behind, has little to do, or nobody is there")
	}
}
