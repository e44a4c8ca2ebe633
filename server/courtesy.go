package server

import (
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/server/internal/admission"
)

const (
	// Small requests to score count as present for this long after each.
	presence = 100 * time.Millisecond
	// A teacher with so many bytes that have not been started on is waiting for the cores.
	behindBytes = admission.StreamWindow / 2
)

// courtesy decides when learning leaves a core free. Go reads the network only on a free
// core, so a single document would otherwise wait for whole batches to be hashed and applied.
type courtesy struct {
	// until is in Unix nanoseconds.
	until atomic.Int64
}

// scoring notes a request to score.
func (c *courtesy) scoring(now time.Time, requestBytes int) {
	// Most calls only read, which costs many cores nothing.
	if until := now.Add(presence).UnixNano(); requestBytes <= admission.SmallBytes && until-c.until.Load() > int64(presence/8) {
		c.until.Store(until)
	}
}

// yields reports whether a request to learn can spare a core, and somebody may want it.
// One whose connection is behind cannot, so a stream at full speed is not slowed.
func (c *courtesy) yields(now time.Time, requestBytes int, waitingBytes int64) bool {
	return requestBytes > admission.SmallBytes && waitingBytes < behindBytes && now.UnixNano() < c.until.Load()
}
