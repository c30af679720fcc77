package node_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"syncer/election"
	"syncer/internal/config"
	"syncer/internal/engine"
	"syncer/internal/fault"
	"syncer/internal/node"
	"syncer/internal/node/nodetest"
)

var (
	errPassing = fault.Transient(errors.New("the server went away"))
	errLasting = errors.New("the value does not fit")
)

// obeyed returns a check for the results of an order.
func obeyed(t *testing.T) func(node.Status, error) node.Status {
	return func(status node.Status, err error) node.Status {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return status
	}
}

func inBackground(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func awaitWaiter(t *testing.T, flow *nodetest.Flow) {
	t.Helper()
	nodetest.Eventually(t, "a call of Wait", func() bool { return flow.Waiters.Load() > 0 })
}

func TestProblemInTheChecksStartsNothing(t *testing.T) {
	n := nodetest.StartUnchecked(t, t.TempDir())
	err := n.Check(t.Context(), func(context.Context, *config.File) error {
		time.Sleep(100 * time.Millisecond)
		return errLasting
	})
	if !errors.Is(err, errLasting) || n.Untaken("first")+n.Untaken("second") > 0 || n.Ready() == nil {
		t.Errorf("a flow started, or the check gave %v", err)
	}
}

func TestUnreachableServerHoldsOnlyThePipelinesThatNeedIt(t *testing.T) {
	n := nodetest.StartUnchecked(t, t.TempDir())
	ofSecond := make(chan error)
	done := inBackground(func() error {
		return n.Check(t.Context(), func(_ context.Context, file *config.File) error {
			if len(file.Pipelines) == 1 {
				return nil
			}
			return <-ofSecond
		})
	})
	ofSecond <- errPassing
	first := n.Next(t, "first")
	ofSecond <- errLasting
	nodetest.Eventually(t, "the problem to show", func() bool { return n.AwaitState(t, "second", node.Retrying).Error == errLasting.Error() })
	if n.Untaken("second") > 0 {
		t.Error("a pipeline started unchecked")
	}
	ofSecond <- nil
	if err := errors.Join(<-done, n.Ready()); err != nil {
		t.Fatal(err)
	}
	if second := n.Next(t, "second"); first.Fed || !second.Fed || first.Epoch == second.Epoch {
		t.Errorf("first: fed %t, epoch %d; second: fed %t, epoch %d", first.Fed, first.Epoch, second.Fed, second.Epoch)
	}
}

func TestTransientFaultIsRetriedUnderANewEpochWithNoLagShown(t *testing.T) {
	n := nodetest.Start(t, t.TempDir())
	failed := n.Next(t, "first")
	failed.Stream()
	failed.Fail(errPassing)
	next := n.Next(t, "first")
	if failed.Epoch <= 40 || next.Epoch <= failed.Epoch {
		t.Errorf("epochs %d and %d above a floor of 40", failed.Epoch, next.Epoch)
	}
	s := n.AwaitState(t, "first", node.Retrying)
	if source := s.Sources[0]; s.LagSeconds != nil || s.Shards[0].LagSeconds != nil || source.LagSeconds != nil ||
		source.Behind != nil || source.Executed != nil || source.Applied == "" || s.Error != errPassing.Error() {
		t.Errorf("while retrying: %+v", s)
	}
	next.Stream()
	if s := n.AwaitState(t, "first", "streaming"); s.Error != "" || s.LagSeconds == nil {
		t.Errorf("after the retry: %+v", s)
	}
}

func TestStopLastsUntilResumeOrRestart(t *testing.T) {
	dir := t.TempDir()
	n := nodetest.Start(t, dir)
	other := n.Next(t, "second")
	n.Next(t, "first").Fail(errLasting)
	if status := n.AwaitState(t, "first", node.Stopped); status.Error != errLasting.Error() {
		t.Errorf("stopped with %q", status.Error)
	}
	time.Sleep(200 * time.Millisecond) // longer than the first backoff
	if n.Untaken("first") > 0 || other.Ended.Load() {
		t.Fatal("the stop was retried, or ended the other pipeline")
	}
	obeyed(t)(n.Resume(t.Context(), "ann", "first"))
	n.Next(t, "first").Fail(errLasting)
	n.AwaitState(t, "first", node.Stopped)

	n.Stop()
	nodetest.Start(t, dir).Next(t, "first")
}

func TestOrdersReachTheNextFlowAndSurviveARestart(t *testing.T) {
	dir, ctx, ok := t.TempDir(), t.Context(), obeyed(t)
	n := nodetest.Start(t, dir)
	flow := n.Next(t, "first")
	ok(n.Resume(ctx, "ann", "first"))
	ok(n.SetCopyRate(ctx, "ann", "first", new(7)))
	nodetest.Eventually(t, "the running flow to get the rate", func() bool { return flow.Rate.Load() == 7 })

	flow.Fail(fmt.Errorf("at some position: %w", engine.HeldStatement{ID: "s1"}))
	if status := n.AwaitState(t, "first", node.Stopped); status.HeldStatement != "s1" {
		t.Errorf("held: %q", status.HeldStatement)
	}
	ok(n.Decide(ctx, "ann", "first", "", true))
	n.Next(t, "first")
	ok(n.Recopy(ctx, "ann", "first", ""))
	flow = n.Next(t, "first")
	ok(n.Recopy(ctx, "ann", "first", "tags"))
	earlier, flow := flow.Orders.Recopy, n.Next(t, "first")
	if status := ok(n.Pause(ctx, "ann", "first")); status.State != node.Paused || !flow.Ended.Load() {
		t.Errorf("pause returned while %s, flow ended: %t", status.State, flow.Ended.Load())
	}

	n.Stop()
	n = nodetest.Start(t, dir)
	n.AwaitState(t, "first", node.Paused)
	ok(n.Resume(ctx, "bob", "first"))
	flow = n.Next(t, "first")
	if o := flow.Orders; flow.Rate.Load() != 7 || o.Statement != (engine.Decision{ID: "s1", Apply: true}) ||
		o.Recopy["items"] == "" || o.Recopy["items"] != earlier["items"] || o.Recopy["tags"] == earlier["tags"] {
		t.Errorf("rate %d and orders %+v, after tokens %v", flow.Rate.Load(), o, earlier)
	}
	var record []string
	for _, a := range n.Audit() {
		record = append(record, a.Who+" "+a.Verb)
	}
	if got := strings.Join(record, ", "); got != "ann resume, ann rate, ann ddl, ann recopy, ann recopy, ann pause, bob resume" {
		t.Errorf("the record is: %s", got)
	}
}

func TestWaitOutlastsARetryAndAsksUpstreamFirst(t *testing.T) {
	n := nodetest.Start(t, t.TempDir())
	first, second := n.Next(t, "first"), n.Next(t, "second")
	second.CatchUp()
	done := inBackground(func() error { _, err := n.Wait(t.Context(), "second"); return err })
	awaitWaiter(t, first)
	first.Fail(errPassing)
	first = n.Next(t, "first")
	awaitWaiter(t, first)
	if second.Waiters.Load() > 0 {
		t.Error("the goal downstream was taken before upstream had caught up")
	}
	first.CatchUp()
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestWaitEndsWithTheTerm(t *testing.T) {
	n := nodetest.Start(t, t.TempDir())
	done := inBackground(func() error { _, err := n.Wait(t.Context(), "first"); return err })
	awaitWaiter(t, n.Next(t, "first"))
	n.Stop()
	if err := <-done; !errors.Is(err, election.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestWaitAllGivesUpOnlyOnAFlowThatMakesNoProgress(t *testing.T) {
	n := nodetest.Start(t, t.TempDir())
	done := inBackground(func() error { return n.WaitAll(t.Context(), 100*time.Millisecond) })
	for range 6 {
		flow := n.Next(t, "first")
		flow.Stream()
		flow.Counters.Commits.Add(1)
		flow.Fail(errPassing)
	}
	flow := n.Next(t, "first")
	awaitWaiter(t, flow)
	for {
		flow.Fail(errPassing)
		select {
		case err := <-done:
			if !fault.IsTransient(err) {
				t.Errorf("got %v", err)
			}
			return
		case <-time.After(time.Second):
			flow = n.Next(t, "first")
		}
	}
}

func TestPositionsReachTheLogAndOutliveTheProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	n := nodetest.Start(t, dir)
	flow := n.Next(t, "first")
	flow.Stream()
	nodetest.Eventually(t, "saved positions", func() bool { return n.Cluster.State().Pipelines["first"].Positions != nil })
	n.Stop()
	status, _ := nodetest.StartUnchecked(t, dir).Pipeline("first")
	if len(status.Sources) != 1 || status.Sources[0].Applied != flow.Status().Sources[0].Applied || status.LagSeconds != nil {
		t.Errorf("after a restart: %+v", status)
	}
}
