//go:build chromium

package console

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"syncer/internal/testbed/mysqltest"
	"syncer/internal/testbed/syncertest"
)

func TestKeysInErrorsAndDifferencesStayText(t *testing.T) {
	t.Parallel()
	const markup = `</dd><img id=planted src=x onerror=alert(1)>`
	from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	from.Exec(t, "CREATE TABLE t (id VARCHAR(100) PRIMARY KEY, owner INT, note TEXT)", "INSERT INTO t VALUES ('"+markup+"', 0, 'a')",
		"CREATE TABLE a_whole_one (id INT PRIMARY KEY)")
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%q], layout: {t: {key: owner, route: mod, shards: 2}}}
pipelines:
  move: {from: old, to: new, tables: [a_whole_one, t]}`, from.DSN, to.DSN))
	b := openBrowser(t)
	node.Wait(t, "move")
	to.Exec(t, "UPDATE t_0 SET note = 'damaged'")
	node.Run(t, "verify", "move").Want(t, 1)
	from.Exec(t, "INSERT INTO t VALUES ('2"+markup+"', NULL, 'no shard')")

	b.visit(node.URL())
	b.see("#stopped .cause", "2"+markup)
	b.holds(`document.querySelector("#stopped .remedy").innerText.length > 0 && !document.querySelector("#stopped").innerText.includes("; fix:")`)
	b.see("#differences", "changed", markup, "note")
	b.see("#shards", "2 shards, mod on owner")
	b.see("#lag strong", "unknown")
	b.holds(`document.title === "move stopped · syncer"`)
	b.picture("stopped")
	b.click("#switch")
	b.see("#gate-streaming", markup, "cannot be skipped")
	b.has(0, "#planted")
	b.resize(390, 844)
	b.picture("narrow-dialog")
	b.press(kb.Escape)
	b.resize(390, 1900)
	b.picture("narrow")
}

func TestThousandShardsShowTheirSkewAndGaps(t *testing.T) {
	t.Parallel()
	server := mysqltest.Shared(t, 1)
	from, proxy := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.Proxy(t, server)
	from.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, owner INT NOT NULL)", `INSERT /*+ SET_VAR(cte_max_recursion_depth = 20000) */ INTO t
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 14000) SELECT i, IF(i > 12000, 65, CONV(LEFT(MD5(i), 6), 16, 10)) FROM n`)
	var databases string
	for range 15 {
		databases += `"` + mysqltest.AbsentDB(t, server).DSN + `", `
	}
	node := syncertest.Start(t, syncertest.File(t, `
stores:
  old: {mysql: [%q]}
  new: {mysql: [%s%q], layout: {t: {key: owner, route: mod, shards: 1024}}}
pipelines:
  move: {from: old, to: new, tables: [t]}`, from.DSN, databases, proxy.DSN(mysqltest.AbsentDB(t, server).Name)))
	b := openBrowser(t)
	node.Wait(t, "move")

	b.visit(node.URL())
	b.see("#shards", "1,024 shards, mod on owner", "1 shard is over 1.5× the mean: t_65")
	b.has(1024, ".cells i")
	b.holds(`document.querySelector(".grid").offsetHeight < 300 && document.querySelector(".cells i").offsetWidth >= 8`)
	b.click("#theme")
	b.holds(`document.querySelector(".grid").focus() ?? true`)
	b.press(kb.ArrowRight + kb.ArrowRight + kb.ArrowDown)
	b.see("#shards output", "t_65 in database 1")
	b.has(1, ".cells .skewed.picked")
	b.resize(1280, 1000)
	b.picture("shards")

	proxy.Refuse()
	b.has(64, ".cells .unknown")
	b.see("#shards", "No answer from 1 database")
	b.see("#lag strong", "unknown")
	b.picture("shards-lost")
	b.resize(390, 1900)
	b.picture("shards-narrow")
}

func TestTokenIsAskedForAndNamesWhoActs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	syncertest.Run(t, "credentials", dir).Want(t, 0)
	token, err := os.ReadFile(filepath.Join(dir, "member", "token"))
	if err != nil {
		t.Fatal(err)
	}
	from, to := mysqltest.NewDB(t, mysqltest.Shared(t, 0)), mysqltest.AbsentDB(t, mysqltest.Shared(t, 1))
	from.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	node := syncertest.Start(t, syncertest.File(t, `
stores: {old: {mysql: [%q]}, new: {mysql: [%q]}}
pipelines: {move: {from: old, to: new, tables: [t]}}`, from.DSN, to.DSN), "--credentials", filepath.Join(dir, "member"))
	b := openBrowser(t, chromedp.IgnoreCertErrors) // It does not know the authority that the test has just made.
	b.visit("https" + node.URL()[len("http"):])

	b.click("[name=name]")
	b.press("ann")
	b.click("[name=token]")
	b.press("x" + kb.Enter)
	b.see("#sign-in", "refused that token")
	b.has(0, "main")
	b.picture("sign-in")
	b.press(kb.Backspace + string(token)) // Its newline is Enter.
	b.see("#heading", "streaming")
	b.click("#hold")
	b.click("#confirm")
	b.see("#orders", "pause move", "ann (token)")
	b.has(0, "dialog[open]")
	b.click("#sign-out")
	mysqltest.Eventually(t, "the page to load again", func() error { return chromedp.Do(b.ctx, chromedp.WaitVisible(chromedp.CSS("#sign-in"))) })
	b.holds(`sessionStorage.length === 0`)
}
