//go:build chromium

package console

import (
	"errors"
	"strings"
	"testing"

	"syncer/internal/testbed"
	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

// startMembers starts a cluster of a, b and c.
func startMembers(t *testing.T, file string) map[string]*syncertest.Node {
	addresses, peers := map[string]string{}, []string{}
	for _, id := range []string{"a", "b", "c"} {
		address, err := testbed.FreeAddr(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		addresses[id], peers = address, append(peers, id+"="+address)
	}
	members := map[string]*syncertest.Node{}
	for id, address := range addresses {
		members[id] = syncertest.Start(t, file, "--node", id, "--raft", address, "--peers", strings.Join(peers, ","))
	}
	return members
}

func TestAnyMemberShowsTheClusterAndOwnsUpToALostLeader(t *testing.T) {
	t.Parallel()
	from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	from.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
	members := startMembers(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q], layout: {t: {key: id, route: mod, shards: 2}}}
pipelines:
  move: {from: old, to: new, tables: [t], cutover: {steady_for: 0s, clean_verifies: 1}}`, from.DSN, to.DSN))
	shown := members["a"]
	shown.Wait(t, "move")
	b := openBrowser(t)
	b.visit(shown.URL())
	b.see("#cluster", "3 of 3 up")
	obeyed := func(args ...string) {
		t.Helper()
		mysqltest.Eventually(t, strings.Join(args, " "), func() error {
			if r := shown.Run(t, args...); r.Code != 0 {
				return errors.New(r.String())
			}
			return nil
		})
	}
	obeyed("cluster", "handover", "b")
	b.see("#cluster", "leader", "follower")
	b.see("#heading", "streaming")
	b.has(0, "#no-leader")

	// A follower passes an order on.
	b.click("#verify")
	b.click("#confirm")
	b.see("#verification", "1 clean full pass in a row")
	b.see("#orders", "verify move", "via a")

	b.has(0, "#reads")
	obeyed("reads", "move", "1")
	b.see("#reads", "1% go to new")
	b.see(currentStep, "Move reads")
	// The page stands in for an application. Bucket n ends at 1.05^n microseconds.
	b.holds(`fetch("v1/pipelines/move/routing").then((reply) => reply.json()).then(({ level }) =>
			fetch("v1/pipelines/move/reads/report", {method: "POST", headers: {"Content-Type": "application/json"},
				body: JSON.stringify({level, served: 900, compared: 500, source: {156: 500}, target: {142: 500}})})) &&
		/0 of [1-9].* differ/s.test(document.querySelector("#reads").innerText)`)
	b.see("#reads", "2 ms on old, 1 ms on new")
	b.resize(1280, 1000)
	b.picture("cluster")

	members["b"].Kill()
	b.see("#cluster", "2 of 3 up", "leader")
	b.see("#cluster li:nth-child(2)", "unreachable")
	b.see("#heading", "streaming")
	b.see("#reads", "1% go to new")

	members["c"].Kill()
	b.see("#no-leader", "No leader answers", "member a")
	b.see("#masthead .chip", "no leader")
	b.see("#cluster", "1 of 3 up")
	b.has(0, "#retrying")
	b.see("#lag strong", "unknown")
	b.see("#map .badge", "took writes")
	b.picture("no-leader")
	b.has(3, "#heading button:disabled")
}
