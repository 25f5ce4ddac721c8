// Package console writes messages and progress: live rows on a terminal, and plain lines in a log.
package console

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/eks-slipway/slipway/internal/report"
)

// Console is standard error. It is safe for concurrent use.
type Console struct {
	// Verbose makes a log hold every change in what a step waits for. Set it before the first event.
	Verbose bool

	w    io.Writer
	text report.Text
	live bool

	mu      sync.Mutex
	running []*row
	// failed are the steps whose reason has not been printed, since the command's error gives it.
	failed []*row
	// progress holds the last count of each cluster's run. The only cluster of a command has no name.
	progress map[string]string
	// drawn is how many lines at the bottom of the screen are live rows.
	drawn int
	timer *time.Timer
}

// New returns a console that writes to w.
func New(w io.Writer) *Console {
	return &Console{w: w, text: report.Text{Color: Colored(w)}, live: capable(w)}
}

// Text returns the formatter that suits the console.
func (c *Console) Text() report.Text { return c.text }

// Print writes text above the live rows.
func (c *Console) Print(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(text)
}

// Write is Print for code that wants an io.Writer.
func (c *Console) Write(p []byte) (int, error) {
	c.Print(string(p))
	return len(p), nil
}

// Say writes one message.
func (c *Console) Say(format string, args ...any) {
	c.Print(report.Clean(fmt.Sprintf(format, args...)) + "\n")
}

// Fail writes why the command failed.
func (c *Console) Fail(message string) {
	c.Print(Error(c.w, message))
}

// Interrupted ends a command that was stopped, with the failures that its error would have given.
func (c *Console) Interrupted() {
	c.mu.Lock()
	failed := c.failed
	c.mu.Unlock()
	for _, r := range failed {
		c.Fail(r.label + ": " + r.failure)
	}
	c.Say("Interrupted. Run the same command again to finish.")
}

// Busy shows a live row for work that has no steps yet, until one starts or Settle is called.
func (c *Console) Busy(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = []*row{{label: what, since: time.Now()}}
	c.draw("")
}

// Settle removes the live rows, so that others can write to the same terminal.
func (c *Console) Settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = nil
	c.draw("")
}

const frameTime = 100 * time.Millisecond

func (c *Console) tick() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(c.overdue(time.Now()))
}

// draw replaces the live rows with text and new rows, in one write so that nothing flickers.
// A failed write is dropped: there is nowhere left to report it, and the run matters more.
func (c *Console) draw(text string) {
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.live {
		if c.drawn > 0 {
			text = fmt.Sprintf("\r\x1b[%dA\x1b[J", c.drawn) + text
		}
		columns, height := size(c.w)
		rows := c.rows(time.Now(), columns, height)
		for _, line := range rows {
			text += line + "\n"
		}
		c.drawn = len(rows)
	}
	if c.drawn > 0 || slices.ContainsFunc(c.running, func(r *row) bool { return r.unlogged }) {
		c.timer = time.AfterFunc(frameTime, c.tick)
	}
	if text != "" {
		_, _ = io.WriteString(c.w, text)
	}
}
