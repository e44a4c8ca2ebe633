package client_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/internal/sluicetest"
	"github.com/sluice/sluice/model"
)

func TestAStreamLearnsEachExampleOnceAcrossCrashesAndRestarts(t *testing.T) {
	t.Parallel()
	server := sluicetest.Start(t)
	c := server.Client()
	examples := tickets(150_000)

	batches, acknowledged := 0, 0
	for receipt, err := range c.LearnStream(t.Context(), "m", slices.Chunk(examples, 500), client.LearnOptions{}) {
		check(t, err)
		acknowledged += receipt.Learned + receipt.Duplicates
		switch batches++; batches {
		case 1, 200:
			server.Restart()
		case 100:
			server.Stop()
			server.Restart()
		}
	}

	straight, err := model.New(model.Defaults())
	check(t, err)
	straight.Learn(examples...)
	got := describe(t, c, "m")
	equal(t, fmt.Sprint(acknowledged, got.Examples, got.Digest), fmt.Sprint(len(examples), uint64(len(examples)), straight.Digest()))
}
