//go:build chromium

// Package console tests the web console in headless Chromium, against the real program and real MySQL.
package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"syncer/internal/testbed/mysqltest"
)

func TestMain(m *testing.M) { mysqltest.Main(m) }

// A browser has one tab. Its test fails if a script throws or the page breaks its own policy.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, options ...chromedp.ExecAllocatorOption) *browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	// chromedp adds --no-sandbox by itself, and only for root.
	options = append(options, chromedp.DefaultExecAllocatorOptions[:]...)
	options = append(options, chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, end := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(end)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	// The first action starts the browser, which lives as long as that action's context.
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 860)); err != nil {
		t.Fatal(err)
	}

	b := &browser{t, ctx}
	listening, stop := context.WithCancel(ctx)
	messages, done := chromedp.Console(listening), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil {
				return
			}
			// Refused requests are part of the tests, but a missing file is not.
			if m.IsException() || m.Type == chromedp.ConsoleError && (m.Source != "network" || strings.Contains(m.Text, "404")) {
				t.Errorf("%s:%d: %s", m.URL, m.Line+1, m)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		if <-done; t.Failed() {
			t.Logf("the page says:\n%s", b.text("body"))
		}
	})
	return b
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, mysqltest.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// visit waits for the node to answer.
func (b *browser) visit(url string) {
	b.t.Helper()
	mysqltest.Eventually(b.t, "the page to load", func() error { return chromedp.Do(b.ctx, chromedp.Navigate(url)) })
}

// text is what the elements that match a selector say, on one line.
func (b *browser) text(selector string) string {
	b.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText ?? e.textContent).join(" ")`, selector)
	return strings.Join(strings.Fields(run(b, chromedp.Evaluate[string](script))), " ")
}

// see waits until those elements say all of the texts.
func (b *browser) see(selector string, texts ...string) {
	b.t.Helper()
	mysqltest.Eventually(b.t, selector, func() error {
		shown := b.text(selector)
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return fmt.Errorf("it says %q, without %q", shown, text)
			}
		}
		return nil
	})
}

// holds waits until a script gives true.
func (b *browser) holds(script string) {
	b.t.Helper()
	mysqltest.Eventually(b.t, script, func() error {
		if !run(b, chromedp.Evaluate[bool](script)) {
			return errors.New("it is false")
		}
		return nil
	})
}

// has waits until exactly n elements match a selector.
func (b *browser) has(n int, selector string) {
	b.t.Helper()
	b.holds(fmt.Sprintf(`document.querySelectorAll(%q).length === %d`, selector, n))
}

// click uses the mouse, so it misses an element that is covered.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.has(1, selector+":not(:disabled)")
	at := run(b, chromedp.Evaluate[[2]float64](fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector)))
	run(b, chromedp.MouseClickXY(at[0], at[1]))
}

func (b *browser) press(keys string) {
	b.t.Helper()
	run(b, chromedp.KeyEvent(keys))
}

func (b *browser) resize(width, height int64) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, height))
	b.holds(fmt.Sprintf(`innerWidth === %d && document.documentElement.scrollWidth <= innerWidth`, width))
}

// picture saves the window as NAME.png in the directory that SYNCER_SCREENSHOTS names, if it names one.
func (b *browser) picture(name string) {
	b.t.Helper()
	if dir := os.Getenv("SYNCER_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}
