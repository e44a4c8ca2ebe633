package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/bench/internal/lab"
	"github.com/sluice/sluice/client"
	"github.com/sluice/sluice/document"
)

// replicas measures clusters of one to three nodes. Every node applies every
// example, so on one machine they compete for its cores.
func (b *bench) replicas(ctx context.Context) error {
	lab.Table("Replicas on one machine. Lag runs from one node's acknowledgement to another's answer at that revision",
		"nodes", "examples a second, on all nodes", "one example's acknowledgement, p50 / p99", "lag when idle, p50 / p99", "lag at half of full speed, p50 / p99")
	for _, size := range []int{1, 2, 3} {
		if err := b.cluster(ctx, size); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) cluster(ctx context.Context, size int) error {
	var nodes []*lab.Server
	for i := range size {
		node, err := b.Serve(ctx, b.Fresh("node-"+strconv.Itoa(i)), "--kafka", b.broker.Addr, "--kafka-topic", "journal-"+strconv.Itoa(size))
		if err != nil {
			return err
		}
		defer node.Kill()
		nodes = append(nodes, node)
	}
	w := b.sms.Sized(b.sms.Rows / 2)
	best, err := lab.BestOfEach(*rounds, func() (time.Duration, error) {
		return lab.Time(func() error {
			if _, err := lab.Learn(ctx, nodes[0].Client, "m", lab.Batches(w.All(), 1024)); err != nil {
				return err
			}
			_, _, err := b.probe(ctx, nodes)
			return err
		})
	})
	if err != nil {
		return err
	}
	acks, idle, err := b.probeWhile(ctx, nodes, func(context.Context) error {
		time.Sleep(2 * time.Second)
		return nil
	})
	if err != nil {
		return err
	}
	_, loaded, err := b.probeWhile(ctx, nodes, func(ctx context.Context) error {
		_, err := lab.Learn(ctx, nodes[0].Client, "m", lab.Paced(w.All(), float64(w.Rows)/best[0].Seconds()/2))
		return err
	})
	if err != nil {
		return err
	}
	cells := []string{strconv.Itoa(size), lab.Rate(w.Rows, best[0]), percentiles(acks), "", ""}
	if size > 1 {
		cells[3], cells[4] = percentiles(idle), percentiles(loaded)
	}
	lab.Row(cells...)
	return b.checkEqual(ctx, nodes)
}

func percentiles(samples []time.Duration) string {
	return lab.Span(lab.Percentile(samples, 0.5)) + " / " + lab.Span(lab.Percentile(samples, 0.99))
}

// probe teaches the first node one example, then waits for all the others to have it.
func (b *bench) probe(ctx context.Context, nodes []*lab.Server) (ack, lag time.Duration, err error) {
	started := time.Now()
	receipt, err := nodes[0].Client.Learn(ctx, "m", b.sms.Train[0])
	ack = time.Since(started)
	for _, node := range nodes[1:] {
		if err == nil {
			_, err = node.Client.ScoreBatch(ctx, "m", []document.Document{{Text: "ok"}}, client.ScoreOptions{MinRevision: receipt.Revision})
		}
	}
	return ack, time.Since(started) - ack, err
}

func (b *bench) probeWhile(ctx context.Context, nodes []*lab.Server, load func(context.Context) error) (acks, lags []time.Duration, err error) {
	var background errgroup.Group
	done := make(chan struct{})
	background.Go(func() error {
		defer close(done)
		return load(ctx)
	})
	for {
		ack, lag, err := b.probe(ctx, nodes)
		if err != nil {
			return nil, nil, err
		}
		acks, lags = append(acks, ack), append(lags, lag)
		select {
		case <-done:
			return acks, lags, background.Wait()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (b *bench) checkEqual(ctx context.Context, nodes []*lab.Server) error {
	if _, _, err := b.probe(ctx, nodes); err != nil {
		return err
	}
	digests := map[string]bool{}
	for _, node := range nodes {
		model, err := node.Describe(ctx, "m")
		if err != nil {
			return err
		}
		digests[model.Digest] = true
	}
	if len(digests) > 1 {
		return fmt.Errorf("%d replicas ended with %d digests", len(nodes), len(digests))
	}
	return nil
}
