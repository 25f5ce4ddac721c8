package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eks-slipway/slipway/internal/report"
	"github.com/eks-slipway/slipway/plan"
)

// row is a running step, or with no step what Busy was given.
type row struct {
	cluster, step, label, message string
	since                         time.Time
	// failure is why it failed, in full.
	failure string
	// unlogged is set while a log lacks the message, and quietUntil is when it may next have one.
	unlogged   bool
	quietUntil time.Time
}

// A log says what a step waits for only once the wait is worth a line, and then not too often.
const (
	firstQuiet = 3 * time.Second
	laterQuiet = 15 * time.Second
)

// Event shows a run's progress.
func (c *Console) Event(e plan.Event) { c.EventOf("", e) }

// EventOf is Event for one of several clusters.
func (c *Console) EventOf(cluster string, e plan.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.State == plan.Note {
		c.draw(c.text.Notes([]string{of(cluster, e.Message)}))
		return
	}
	if e.State == plan.Started {
		e.Message = report.Reason(plan.Step{ID: e.Step, Action: e.Action, Reason: e.Message})
	}
	if c.progress == nil {
		c.progress = map[string]string{}
	}
	c.progress[cluster] = count(e)
	r := c.rowOf(cluster, e)
	message := report.OneLine(e.Message)
	repeated := e.State == plan.Waiting && r.message == message
	r.message = message
	if e.State == plan.Started || message == "" {
		r.message = doing(e.Action)
	}
	ended := e.State != plan.Started && e.State != plan.Waiting
	if ended {
		c.running = slices.DeleteFunc(c.running, func(other *row) bool { return other == r })
	}
	if e.State == plan.Failed && e.Message != plan.Interrupted {
		r.failure, e.Message = e.Message, ""
		c.failed = append(c.failed, r)
	}
	unremarkable := e.Action == plan.None && (e.State == plan.Started || e.State == plan.Done)
	switch {
	case repeated || unremarkable || c.live && !ended:
		c.draw("")
	case c.live:
		c.draw(c.line(e, r))
	case e.State == plan.Waiting && !c.Verbose:
		r.unlogged = true
		c.draw(c.overdue(e.Time))
	default:
		c.draw(e.Time.Format(time.TimeOnly) + " " + c.line(e, r))
	}
}

// rowOf returns the row of an event's step, which is new if the step has only now been heard of.
func (c *Console) rowOf(cluster string, e plan.Event) *row {
	c.running = slices.DeleteFunc(c.running, func(r *row) bool { return r.step == "" })
	if i := slices.IndexFunc(c.running, func(r *row) bool { return r.cluster == cluster && r.step == e.Step }); i >= 0 {
		return c.running[i]
	}
	r := &row{cluster: cluster, step: e.Step, label: report.OneLine(of(cluster, e.Step)), since: e.Time, quietUntil: e.Time.Add(firstQuiet)}
	c.running = append(c.running, r)
	return r
}

func of(cluster, text string) string {
	if cluster == "" {
		return text
	}
	return cluster + ": " + text
}

// count says how far a run is, as in "12 of 92". It is empty for one that changes nothing.
func count(e plan.Event) string {
	if e.Total == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", e.Finished, e.Total)
}

// overdue returns the log lines of the waits that have been quiet for long enough.
func (c *Console) overdue(now time.Time) (lines string) {
	for _, r := range c.running {
		if r.unlogged && !now.Before(r.quietUntil) {
			r.unlogged, r.quietUntil = false, now.Add(laterQuiet)
			lines += now.Format(time.TimeOnly) + " " + c.line(plan.Event{State: plan.Waiting, Message: r.message}, r)
		}
	}
	return lines
}

// line words an event, such as "created  aws/vpc (2s) [1 of 92]".
func (c *Console) line(e plan.Event, r *row) string {
	word, color, detail := string(e.State), report.Yellow, ""
	switch e.State {
	case plan.Started:
		word = doing(e.Action)
	case plan.Done:
		word, color, detail = done(e.Action), report.Green, " ("+report.Duration(e.Time.Sub(r.since))+")"
		if e.Total > 0 {
			detail += " [" + count(e) + "]"
		}
	case plan.Failed:
		color = report.Red
	}
	if e.Message != "" {
		detail += ": " + report.OneLine(e.Message)
	}
	return c.text.Paint(color, fmt.Sprintf("%-8s", word)) + " " + r.label + detail + "\n"
}

func doing(action plan.Action) string {
	if action == plan.None || action == "" {
		return "checking"
	}
	return strings.TrimSuffix(string(action), "e") + "ing"
}

func done(action plan.Action) string {
	if action == "" {
		return "done"
	}
	return strings.TrimSuffix(string(action), "e") + "ed"
}
