package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"
)

// plainEvery is how often progress is printed where it cannot be redrawn.
const plainEvery = 5 * time.Second

// progress redraws a bar on a terminal, and elsewhere prints a line now and then.
type progress struct {
	out     io.Writer
	bar     *progressbar.ProgressBar // nil off a terminal
	shownAt time.Time
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

func newProgress(out io.Writer, terminal bool) *progress {
	p := &progress{out: out, shownAt: time.Now()}
	if terminal {
		p.bar = progressbar.NewOptions64(100, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(24),
			progressbar.OptionUseANSICodes(true), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	return p
}

// show never reaches 100%, for total is an estimate.
func (p *progress) show(done, total int64, text string) {
	percent := min(100*done/max(total, 1), 99)
	if p.bar != nil {
		fmt.Fprint(p.out, "\x1b[?7l") // No wrapping, so that one line is all there is to redraw.
		_ = p.bar.Set64(percent)      // A bar that cannot be drawn must not fail the verb.
		p.bar.Describe(text)
		fmt.Fprint(p.out, "\x1b[?7h")
	} else if time.Since(p.shownAt) >= plainEvery {
		fmt.Fprintf(p.out, "%d%%: %s\n", percent, text)
		p.shownAt = time.Now()
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
