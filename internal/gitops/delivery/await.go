package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
)

// An engine reports an error while its own parts are still starting, and would try again only minutes later.
const faultRetry, faultPatience = 10 * time.Second, 45 * time.Second

// goal says what to wait for.
type goal struct {
	// reached is nil if nothing is waited for.
	reached func(gitops.Object, gitops.State) bool
	// mayWrite allows a new try after a failure, and mustSync demands that the present source has been synced.
	mayWrite, mustSync bool
}

// move is what a wait does next.
type move int

const (
	keepWaiting move = iota
	done
	fail
	restart
	refresh
	reassess
)

// progress is what a wait remembers between two readings.
type progress struct {
	restarted           bool
	faultySince, nudged time.Time
}

// next decides what to do about one reading of an object.
func (p *progress) next(g goal, live gitops.Object, s gitops.State, now time.Time) move {
	switch {
	case s.Faulty && p.faultySince.IsZero():
		p.faultySince, p.nudged = now, now
	case !s.Faulty && s.Current:
		p.faultySince = time.Time{}
	}
	unsynced := g.mustSync && !gitops.SyncedAsItIs(live)
	stopped := s.Current && !s.Running && (s.Failed || unsynced && !s.Faulty)
	due := g.mayWrite && now.Sub(p.nudged) > faultRetry
	switch {
	case g.mayWrite && stopped && !p.restarted:
		p.restarted = true
		return restart
	case !unsynced && g.reached(live, s):
		return done
	case s.Failed || s.Faulty && now.Sub(p.faultySince) > faultPatience:
		return fail
	case due && s.Faulty:
		p.nudged = now
		return refresh
	case due && !s.Running:
		p.nudged = now
		return reassess
	}
	return keepWaiting
}

// await follows one of the engine's objects. It ends early when waiting cannot help.
func (r *Runner) await(ctx context.Context, object gitops.Object, g goal, report graph.Report) error {
	if g.reached == nil {
		return nil
	}
	o, engine := Object{r.Home, object}, r.given.Engine
	state := gitops.State{Reason: "it could not be read"}
	p := progress{nudged: time.Now()}
	// A new cluster had no nodes to ask when the plan was made.
	runs := sync.OnceValue(func() bool { return r.presence == Running && r.Client.presence(ctx, r.given) == Running })
	err := kube.Poll(ctx, func() (bool, error) {
		live, err := r.get(ctx, o)
		if kube.Transient(err) {
			if ctx.Err() == nil {
				state.Reason = "it could not be read: " + err.Error()
			}
			return false, nil
		} else if err != nil {
			return false, err
		}
		state = gitops.StateOf(live)
		switch {
		case !state.Answered && !runs():
			return false, errNoAnswer
		case state.NoFolder && graph.ParseID(o.step()).Kind == graph.Application:
			return false, fmt.Errorf("%s failed: %s", o, state.Reason)
		case state.NoFolder:
			return false, r.lacksRender(o.ref(), state.Reason)
		}
		switch p.next(g, live, state, time.Now()) {
		case done:
			return true, nil
		case fail:
			return false, fmt.Errorf("%s failed: %s", o, state.Reason)
		case restart:
			return false, r.patch(ctx, o, engine.Restart(live), report)
		case refresh:
			return false, r.patch(ctx, o, engine.Refresh(), report)
		case reassess:
			return false, r.patch(ctx, o, engine.Reassess(live), report)
		}
		report(o.ref().String() + ": " + cmp.Or(state.Reason, "not synced yet"))
		return false, nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return r.notInTime(context.WithoutCancel(ctx), o, state)
	}
	return err
}

// notInTime explains a timeout by the first object that is not ready, which the engine's own status does not name.
func (r *Runner) notInTime(ctx context.Context, o Object, state gitops.State) error {
	stuck := &kube.NotReadyError{Ref: o.ref(), Reason: state.Reason, TimedOut: true}
	if !state.Answered {
		stuck.Details = []string{fmt.Sprintf("see that %s runs in the namespace %s of %s; its controller's log says what it cannot reach", r.given.Engine, r.given.Namespace, r.Home)}
	}
	item := r.given.Item(graph.ParseID(o.step()))
	if item == nil || item.Unit == nil {
		return stuck
	}
	for _, ref := range chart.Awaited(item.Unit.Objects) {
		if live, _ := r.cluster.Kube.Get(ctx, ref); live != nil && !kube.HealthOf(live).Ready {
			stuck.Details = append([]string{ref.String() + ": " + kube.HealthOf(live).Reason}, r.cluster.Kube.Explain(ctx, ref)...)
			break
		}
	}
	return stuck
}

// resume has the engine start afresh on an object that it had before this run.
func (r *Runner) resume(ctx context.Context, object gitops.Object, report graph.Report) error {
	o := Object{r.Home, object}
	engine := gitops.EngineOf(o.ref())
	if engine == nil || r.live(object) == nil {
		return nil
	}
	live, err := r.get(ctx, o)
	for _, patch := range []gitops.Object{engine.Resume(), gitops.Interrupt(live), engine.Refresh()} {
		if err == nil {
			err = r.patch(ctx, o, patch, report)
		}
	}
	return err
}

// Until says how far an item must get before its step ends.
type Until int

// How far that can be.
const (
	Given Until = iota
	Applied
	Ready
)

func (u Until) reached() func(gitops.Object, gitops.State) bool {
	if u == Given {
		return nil
	}
	return func(_ gitops.Object, s gitops.State) bool { return u == Applied && s.Applied || s.Ready }
}

// waitForApp waits for an item that the engine has as it should, and writes nothing.
type waitForApp struct {
	graph.Limit
	Item  *gitops.Item
	Until Until
}

func (op waitForApp) Run(ctx context.Context, r *Runner, report graph.Report) error {
	return r.await(ctx, op.Item.Main(), goal{reached: op.Until.reached()}, report)
}
