package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"github.com/eks-slipway/slipway/plan"
)

func event(second int, step string, action plan.Action, state plan.State, message string) plan.Event {
	return plan.Event{Time: time.Date(2126, 1, 1, 12, 0, second, 0, time.UTC), Step: step, Action: action, State: state, Message: message}
}

func TestALogGetsPlainLines(t *testing.T) {
	var log strings.Builder
	c := New(&log)
	c.Busy("planning")
	for _, e := range []plan.Event{
		event(0, "", "", plan.Note, "took over a lock"),
		event(0, "aws/vpc", plan.None, plan.Started, ""),
		event(0, "aws/vpc", plan.None, plan.Done, ""),
		event(1, "aws/cluster", plan.Create, plan.Started, "not installed"),
		event(2, "aws/cluster", plan.Create, plan.Waiting, "CREATING"),
		event(4, "aws/cluster", plan.Create, plan.Waiting, "1 of 4"),
		event(5, "aws/cluster", plan.Create, plan.Waiting, "2 of 4"),
		event(19, "aws/cluster", plan.Create, plan.Waiting, "3 of 4"),
		event(40, "aws/cluster", plan.Create, plan.Waiting, "3 of 4"),
		event(41, "aws/cluster", plan.Create, plan.Done, ""),
		event(4, "addon/a", plan.Update, plan.Started, ""),
		event(5, "addon/a", plan.Update, plan.Failed, "no \x1b[2J room\nevents: ..."),
		event(5, "addon/b", plan.Adopt, plan.Skipped, "addon/a failed"),
	} {
		c.Event(e)
	}
	c.Interrupted()
	if diff := cmp.Diff(`note: took over a lock
12:00:01 creating aws/cluster
12:00:04 waiting  aws/cluster: 1 of 4
12:00:19 waiting  aws/cluster: 3 of 4
12:00:41 created  aws/cluster (40s)
12:00:04 updating addon/a
12:00:05 failed   addon/a
12:00:05 skipped  addon/b: addon/a failed
error: addon/a: no \x1b[2J room
events: ...
Interrupted. Run the same command again to finish.
`, log.String()); diff != "" {
		t.Error(diff)
	}
}

func TestLiveRowsFitTheScreen(t *testing.T) {
	c := New(&strings.Builder{})
	c.Verbose = true
	for i := range 40 {
		c.Event(event(0, fmt.Sprint("addon/", strings.Repeat("x", 3*i), i), plan.Create, plan.Waiting, strings.Repeat("準備\n", 50)))
	}
	for _, columns := range []int{80, 20, 3} {
		rows := c.rows(event(59, "", "", "", "").Time, columns, 24)
		if len(rows) != 22 || columns == 80 && rows[21] != "  and 19 more" {
			t.Errorf("%d rows on a screen of 24, the last %q", len(rows), rows[len(rows)-1])
		}
		for _, row := range rows {
			if runewidth.StringWidth(row) >= columns || strings.Contains(row, "\n") {
				t.Errorf("%q does not fit %d columns", row, columns)
			}
		}
	}
}

func TestLiveRowsAreErased(t *testing.T) {
	var screen strings.Builder
	c := &Console{w: &screen, live: true}
	c.Event(event(0, "a", plan.Create, plan.Started, ""))
	c.Event(event(0, "b", plan.Create, plan.Started, ""))
	c.Event(event(1, "a", plan.Create, plan.Done, ""))
	c.Settle()
	c.mu.Lock()
	defer c.mu.Unlock()
	if got := screen.String(); !strings.Contains(got, "\r\x1b[2A\x1b[Jcreated  a (1.0s)\n") || !strings.HasSuffix(got, "\r\x1b[1A\x1b[J") {
		t.Errorf("a finished step must replace the two rows, and Settle the last: %q", got)
	}
}

func counted(e plan.Event, finished, total int) plan.Event {
	e.Finished, e.Total = finished, total
	return e
}

func TestALogCountsEachClustersSteps(t *testing.T) {
	var log strings.Builder
	c := New(&log)
	c.EventOf("dev", counted(event(0, "aws/vpc", plan.Create, plan.Started, "the VPC does not exist"), 0, 92))
	c.EventOf("prod", counted(event(1, "aws/vpc", plan.Update, plan.Started, "the VPC differs"), 0, 3))
	c.EventOf("dev", counted(event(2, "aws/vpc", plan.Create, plan.Done, ""), 1, 92))
	c.EventOf("prod", counted(event(2, "aws/vpc", plan.Update, plan.Done, ""), 1, 3))
	if diff := cmp.Diff(`12:00:00 creating dev: aws/vpc: the VPC
12:00:01 updating prod: aws/vpc: the VPC differs
12:00:02 created  dev: aws/vpc (2.0s) [1 of 92]
12:00:02 updated  prod: aws/vpc (1.0s) [1 of 3]
`, log.String()); diff != "" {
		t.Error(diff)
	}
}

func TestLiveRowsKeepTheReasonAt80Columns(t *testing.T) {
	c := New(&strings.Builder{})
	c.Verbose = true
	for _, e := range []plan.Event{
		event(0, "addon/istio/base", plan.Create, plan.Started, "not installed"),
		event(0, "aws/access/123456789012:role/aws-reserved/sso.amazonaws.com/AWSReservedSSO_Search", plan.Create, plan.Started, ""),
		event(0, "addon/aws-ebs-csi-driver", plan.Create, plan.Waiting,
			"add-on aws-ebs-csi-driver is DEGRADED: InsufficientNumberOfReplicas: its pods have no node to run on yet"),
		event(1, "addon/web", plan.Update, plan.Failed, "Deployment web/web was not ready"),
	} {
		c.Event(counted(e, 12, 92))
	}
	now := event(9, "", "", "", "").Time
	if diff := cmp.Diff(`✗ failed addon/web                 Deployment web/web was not ready
⠋     9s addon/istio/base          creating
⠋     9s aws/access/12…com/AWSReservedSSO_Search  creating
⠋     9s addon/aws-ebs-csi-driver  add-on aws-ebs-csi-driver is DEGRADED:
           InsufficientNumberOfReplicas: its pods have no node to run on yet
  12 of 92 done`, strings.Join(c.rows(now, 80, 24), "\n")); diff != "" {
		t.Error(diff)
	}
	if low := c.rows(now, 80, 7); len(low) != 5 || !strings.Contains(low[3], "is DEGRADED") {
		t.Errorf("with no line to spare, the start of the reason must stay: %q", low)
	}
	c.Settle()
	if rows := c.rows(now, 80, 24); len(rows) > 0 {
		t.Errorf("rows outlast the run: %q", rows)
	}
}

func TestWrap(t *testing.T) {
	got := wrap("error: addon/web: Deployment web/web was not ready\n  event: it failed to pull the image\n  short\n", 30)
	want := "error: addon/web:\n    Deployment web/web was not\n    ready\n  event: it failed to pull\n      the image\n  short\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
