package deploy

import (
	"context"
	"fmt"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// decideRelease decides the step that installs a unit.
func (l *live) decideRelease(ctx context.Context, u *render.Unit) (*decision, error) {
	before, err := l.upstreamOf(u)
	if err != nil {
		return nil, err
	}
	d, err := l.decideHelm(ctx, u, before)
	if err == nil && before.changes && d.Action == plan.None && u.Foreseen {
		d.Action, d.Reason = plan.Update, "the chart looks up what another add-on is about to make"
	}
	if err == nil && before.changes && d.Action != plan.None {
		planned := d.Run
		d.Run = func(ctx context.Context, report graph.Report) error { return l.installChecked(ctx, u, planned, report) }
	}
	if err == nil {
		err = l.confirmRole(ctx, u, d)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.Key, err)
	}
	l.set(render.AddonStep(u.Key), d)
	return d, nil
}

func (l *live) decideHelm(ctx context.Context, u *render.Unit, before upstream) (*decision, error) {
	install := l.installSeeing(u, before.objects)
	if !u.Looked && !install.Regenerate && install.History.Holds(l.releases.Owner, u.Rendering) {
		return l.decideDrift(ctx, u, u.Objects, nil)
	}
	earlier, err := l.releases.Earlier(ctx, install.History)
	if err != nil {
		return nil, err
	}
	for _, record := range earlier.Records {
		if record.Note != nil {
			l.session.hide(record.Note.Secrets...)
		}
	}
	l.hideGenerated(earlier.Generated())
	state, reason := classify(install.History, earlier.Last(), l.releases.Owner, u.Digest)
	if state == current || state == outdated {
		omitted, stands := l.stands(ctx, install, earlier, state)
		if stands {
			d, err := l.decideDrift(ctx, u, earlier.Objects, omitted)
			if err != nil {
				return nil, err
			}
			return d, l.restoreVanished(ctx, u, d, earlier)
		}
	}
	d := decide(plan.Update, reason)
	switch {
	case state == theirs:
		l.fault(u.Errorf(diag.NotOwned, "%s", reason).WithFix("give this add-on another release or namespace, or remove it from one of the blueprints"))
		return d, nil
	case state == foreign && !l.session.options.Adopt && !l.takesBack(u, nil):
		l.fault(u.Errorf(diag.NotOwned, "%s", reason).WithFix("once that tool has stopped managing it, run up --adopt"))
		return d, nil
	case state == foreign:
		d.Action = plan.Adopt
	case state == absent:
		d.Action = plan.Create
	case state == current:
		d.Reason = "what the chart looks up has changed"
	default:
		if len(u.Patches) > 0 && reason == chartChanged {
			d.Reason = "the chart, its values or its patches changed"
		}
		if u.Looked && reason == chartChanged && earlier.SameInputs(install) && earlier.Last().Note.Format == 1 {
			d.Reason = "the chart, or what it looks up, has changed"
		}
		if was, is := earlier.Last().Chart.Metadata.Version, u.Input.Chart.Metadata.Version; was != is && earlier.Last().Ours() {
			d.Reason = fmt.Sprintf("the chart moves from %s to %s", was, is)
		}
		if earlier.Good == nil {
			d.trouble, d.neverWorked = reason, true
		}
	}
	install.Calm = (l.session.options.Adopt || l.takesBack(u, nil)) && (earlier.Good == nil || !earlier.Good.Ours() || state == foreign)
	l.recall(ctx, u, earlier)
	if err := l.decideRevision(ctx, u, d, install, earlier, before); err != nil {
		return nil, err
	}
	return d, l.restoreVanished(ctx, u, d, earlier)
}

// decideRevision fills in the decision for a release that gets a new revision.
func (l *live) decideRevision(ctx context.Context, u *render.Unit, d *decision, install release.Install, earlier *release.Earlier, before upstream) (err error) {
	rendering, keys := u.Rendering, earlier.Keys(install.History)
	// In a new namespace there is nothing to keep, and keys are slow to make.
	if d.Action != plan.Create || l.namespaces[u.Namespace] != nil || u.Looked {
		draft, err := l.releases.Draft(ctx, install, earlier)
		if err != nil {
			l.undrafted(u, d, err, before)
			return context.Cause(ctx)
		}
		l.hideGenerated(draft.Lasting)
		rendering, keys = draft.Rendering, draft.Keys()
		if install.Regenerate && d.Action == plan.Update {
			d.Reason = regenerating(draft)
		}
	}
	install.Fresh, err = l.propose(ctx, u, d, rendering, earlier)
	if err == nil {
		err = l.review(ctx, d, keys.Guard(l.releases.Prune(install.History, earlier.Stale(rendering))))
	}
	// A rollback gives back what an unfinished revision took, so its giver has to wait as well.
	d.takes, d.applies = earlier.Taken(d.takes), rendering.All()
	install.Note.Taken = d.takes
	// A release that only changes hands is not upgraded, so its migrations need not run again.
	install.NoHooks = install.Calm && len(d.Changes) == 0 && earlier.RanHooks(rendering.Hooks)
	// By the time it runs, what was coming is there.
	install.Lookups = l.installSeeing(u, nil).Lookups
	install.Notes = func() { l.session.say(notesOf(u)) }
	d.Run = func(ctx context.Context, report graph.Report) error { return l.releases.Install(ctx, install, report) }
	return err
}

// notesOf does not quote the notes, since charts put passwords in them.
func notesOf(u *render.Unit) string {
	return fmt.Sprintf("%s has notes for its users. To read them: helm get notes %s --namespace %s", u.Key, u.Release, u.Namespace)
}
