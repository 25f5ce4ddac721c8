package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
)

// errSilent is an engine that will never answer, which is no failure.
var errSilent = errors.New("no engine runs")

// An engine reports an error while its own parts are still starting, and would try again only minutes later.
const faultRetry, faultPatience = 10 * time.Second, 45 * time.Second

// watch says what to wait for.
type watch struct {
	// until is nil if nothing is waited for.
	until func(gitops.Object, gitops.State) bool
	// mayWrite allows a new try after a failure, and mustSync demands that the present source has been synced.
	mayWrite, mustSync bool
}

// await follows one of the engine's objects. It ends early when waiting cannot help.
func (e *engine) await(ctx context.Context, object gitops.Object, w watch, report func(string)) error {
	if w.until == nil {
		return nil
	}
	p, state := placed{e.home, object}, gitops.State{Reason: "it could not be read"}
	restarted, asked := false, false
	faultySince, refreshed := time.Time{}, time.Now()
	err := kube.Poll(ctx, func() (bool, error) {
		live, err := e.home.client.Get(ctx, p.ref())
		if kube.Transient(err) {
			if ctx.Err() == nil {
				state.Reason = "it could not be read: " + err.Error()
			}
			return false, nil
		} else if err != nil {
			return false, err
		}
		if state = gitops.StateOf(live); state.Faulty && faultySince.IsZero() {
			faultySince, refreshed = time.Now(), time.Now()
		} else if !state.Faulty && state.Current {
			faultySince = time.Time{}
		}
		unsynced := w.mustSync && !gitops.SyncedAsItIs(live)
		switch {
		case !state.Answered && !asked:
			// A new cluster had no nodes to ask when the plan was made.
			if asked = true; e.idle || e.home.unattended(ctx, e.given.Engine) {
				return false, errSilent
			}
		case state.NoFolder && strings.HasPrefix(p.step(), gitops.WorkloadStep("")):
			return false, fmt.Errorf("%s failed: %s", p, state.Reason)
		case state.NoFolder:
			return false, e.lacksRender(p, state.Reason)
		case w.mayWrite && !restarted && state.Current && !state.Running && (state.Failed || unsynced && !state.Faulty):
			restarted = true
			return false, e.home.patch(ctx, p.ref(), gitops.Restart(live), report)
		case !unsynced && w.until(live, state):
			return true, nil
		case state.Failed || state.Faulty && time.Since(faultySince) > faultPatience:
			return false, fmt.Errorf("%s failed: %s", p, state.Reason)
		case state.Faulty && w.mayWrite && time.Since(refreshed) > faultRetry:
			refreshed = time.Now()
			return false, e.home.patch(ctx, p.ref(), gitops.Refresh(live), report)
		case !state.Running && w.mayWrite && time.Since(refreshed) > faultRetry:
			refreshed = time.Now()
			return false, e.home.patch(ctx, p.ref(), gitops.Reassess(live), report)
		}
		report(p.ref().String() + ": " + cmp.Or(state.Reason, "not synced yet"))
		return false, nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return e.notInTime(context.WithoutCancel(ctx), p, state)
	}
	return err
}

// notInTime explains a timeout by the first object that is not ready, which the engine's own status does not name.
func (e *engine) notInTime(ctx context.Context, p placed, state gitops.State) error {
	stuck := &kube.NotReadyError{Ref: p.ref(), Reason: state.Reason, TimedOut: true}
	if !state.Answered {
		stuck.Details = []string{fmt.Sprintf("see that %s runs in the namespace %s of %s; its controller's log says what it cannot reach", e.title(), e.given.Namespace, e.home)}
	}
	item := e.given.Item(p.step())
	if item == nil || item.Unit == nil {
		return stuck
	}
	for _, ref := range chart.Awaited(item.Unit.Objects) {
		if live, _ := e.client.Get(ctx, ref); live != nil && !kube.HealthOf(live).Ready {
			stuck.Details = append([]string{ref.String() + ": " + kube.HealthOf(live).Reason}, e.client.Explain(ctx, ref)...)
			break
		}
	}
	return stuck
}
