package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"syncer/internal/testbed/mysqltest"
)

func (l *ledger) verdict(t *testing.T) verdictJSON {
	t.Helper()
	return verbJSON[struct{ Verification verdictJSON }](t, l.node, 0, "status", "move").Verification
}

func (l *ledger) awaitVerdict(t *testing.T, what string, accept func(verdictJSON) bool) (v verdictJSON) {
	t.Helper()
	mysqltest.Eventually(t, what, func() error {
		status, err := getJSON[struct{ Verification verdictJSON }](t.Context(), l.node.URL()+"/v1/pipelines/move")
		if v = status.Verification; err == nil && !accept(v) {
			err = fmt.Errorf("%+v", v)
		}
		return err
	})
	return v
}

// spoilChanged has the pipeline write a row, and then spoils that row in the target.
func (l *ledger) spoilChanged(t *testing.T, id int, damage string) {
	l.from.Exec(t, fmt.Sprintf("UPDATE entries SET b=LEFT(UUID(),8) WHERE id=%d", id))
	l.node.Wait(t, "move")
	l.to[id%2].Exec(t, fmt.Sprintf("UPDATE entries SET %s WHERE id=%d", damage, id))
}

func TestReconciliationMendsUntilAThresholdIsPassed(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "verify: {recent_every: 100ms, max_percent: 100, max_differences: 3, money: {entries: {amount: 100}}}")
	l.spoilChanged(t, 2, "amount=101.25")
	l.awaitVerdict(t, "a small difference is mended", func(v verdictJSON) bool { return v.Unacknowledged == 1 && v.Remaining == 0 })
	wantValue(t, l.to[0], "SELECT amount FROM entries WHERE id=2", "1.25")

	l.spoilChanged(t, 4, "amount=101.26")
	v := l.awaitVerdict(t, "a large one suspends repair", func(v verdictJSON) bool { return v.Remaining == 1 })
	wantMentions(t, v.Suspended, "entries.amount", "id=4")
	l.spoilChanged(t, 6, "a='z'")
	l.awaitVerdict(t, "the next is only listed", func(v verdictJSON) bool { return v.Remaining == 2 && v.Unacknowledged == 3 })
	wantValue(t, l.to[0], "SELECT GROUP_CONCAT(amount, a ORDER BY id) FROM entries WHERE id IN (4,6)", "101.26ab,1.25z")
	wantMentions(t, l.node.Run(t, "differences", "move").Want(t, 1).Stdout, "id=4", "id=6", "--acknowledge")
	if got := metric(t, l.node, "syncer_differences{"); got != 2 {
		t.Fatalf("the metric is %v", got)
	}

	l.node.Kill()
	l.node.Start(t)
	l.node.Wait(t, "move")
	if v := l.verdict(t); v.Suspended == "" || v.Remaining != 2 {
		t.Fatalf("after a restart: %+v", v)
	}
	l.node.Run(t, "differences", "move", "--acknowledge").Want(t, 0)
	l.awaitVerdict(t, "acknowledged differences are mended", func(v verdictJSON) bool { return v.Remaining == 0 && v.Suspended == "" })
	mysqltest.WantEqual(t, l.comparisons()[0])

	l.from.Exec(t, "UPDATE entries SET b='new' WHERE id<50")
	l.node.Wait(t, "move")
	l.to[1].Exec(t, "DELETE FROM entries WHERE id<50")
	v = l.awaitVerdict(t, "many differences suspend repair", func(v verdictJSON) bool { return v.Suspended != "" })
	wantMentions(t, v.Suspended, "more than 3 differences")
}

func TestRowThatStaysWrongIsFrozenAndTheStreamGoesOn(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "verify: {full_every: 100ms, max_percent: 100}")
	l.to[0].Exec(t, "CREATE TABLE tries (n INT)",
		"CREATE TRIGGER spoil BEFORE UPDATE ON entries FOR EACH ROW IF NEW.id=2 THEN SET NEW.a='bad'; INSERT INTO tries VALUES (1); END IF",
		"UPDATE entries SET a='bad' WHERE id=2")
	l.awaitVerdict(t, "the row is frozen", func(v verdictJSON) bool { return v.Frozen == 1 })
	if pass := runPass(t, l.node, 1, "--repair"); pass.Differences[0].Outcome != "frozen" {
		t.Fatalf("%+v", pass)
	}
	wantValue(t, l.to[0], "SELECT COUNT(*) FROM tries", "4") // the damage, and three repairs
	l.to[0].Exec(t, "DROP TRIGGER spoil")
	l.node.Run(t, "differences", "move", "--acknowledge").Want(t, 0)
	l.awaitVerdict(t, "routine passes mend it and then count", func(v verdictJSON) bool { return v.Remaining == 0 && v.CleanPasses > 1 })
}

func TestWhatASwitchGatesOn(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "cutover: {steady_for: 300ms}")
	runPass(t, l.node, 0)
	runPass(t, l.node, 0)
	l.awaitVerdict(t, "caught up", func(v verdictJSON) bool { return v.CaughtUp && v.CleanPasses == 2 })

	lock, err := l.to[0].BeginTx(t.Context(), nil)
	if err == nil {
		_, err = lock.ExecContext(t.Context(), "UPDATE entries SET a=a WHERE id=2")
	}
	if err != nil {
		t.Fatal(err)
	}
	l.from.Exec(t, strings.Repeat("UPDATE entries SET amount=amount+1 WHERE id=2;", 6))
	l.awaitVerdict(t, "a stuck lane is not caught up", func(v verdictJSON) bool { return !v.CaughtUp })
	if err := lock.Rollback(); err != nil {
		t.Fatal(err)
	}
	l.awaitVerdict(t, "caught up again", func(v verdictJSON) bool { return v.CaughtUp && v.CleanPasses == 2 })

	l.node.Run(t, "recopy", "move", "regions").Want(t, 0)
	if v := l.verdict(t); v.CleanPasses != 0 {
		t.Fatalf("after an order to copy again: %+v", v)
	}
	if v := runPass(t, l.node, 0).Verification; v.CleanPasses != 1 {
		t.Fatalf("%+v", v)
	}
	// A copy that nobody ordered resets the count too.
	l.node.Stop(t)
	l.to[0].Exec(t, "DROP TABLE regions")
	l.node.Start(t)
	l.node.Wait(t, "move")
	l.awaitVerdict(t, "the count is reset", func(v verdictJSON) bool { return v.CleanPasses == 0 })
}

func TestThrottledPassResumesAfterACrash(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	l.to[0].Exec(t, "DELETE FROM entries WHERE id IN (2, 2900)")
	l.node.Run(t, "rate", "move", "100").Want(t, 0)
	order, err := http.NewRequestWithContext(t.Context(), http.MethodPost, l.node.URL()+"/v1/pipelines/move/verify", nil)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(order)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()
	type findings struct{ Running, Finished []passJSON }
	await := func(what string, accept func(findings) bool) (found findings) {
		mysqltest.Eventually(t, what, func() (err error) {
			if found, err = getJSON[findings](t.Context(), l.node.URL()+"/v1/pipelines/move/verification"); err == nil && !accept(found) {
				err = fmt.Errorf("%+v", found)
			}
			return err
		})
		return found
	}
	begun := await("the pass saves progress", func(f findings) bool { return len(f.Running) == 1 && f.Running[0].Found == 1 }).Running[0]
	l.node.Kill()
	l.to[0].Exec(t, "INSERT INTO entries (id, owner) VALUES (0,0)") // Behind the cursor.
	l.node.Start(t)
	l.node.Wait(t, "move")
	wantMentions(t, l.node.Run(t, "verify", "move", "--recent").Want(t, 1).Stderr, "under way")
	l.node.Run(t, "rate", "move", "unlimited").Want(t, 0)
	pass := await("the pass ends", func(f findings) bool { return len(f.Finished) == 1 }).Finished[0]
	pass.wantDifferences(t, "missing 0/entries id=2", "missing 0/entries id=2900")
	if pass.ID != begun.ID || pass.Tables[0].OriginRows != ledgerRows || pass.Tables[0].Sums[0].Origin != "3750.00" {
		t.Fatalf("%+v", pass)
	}
}
