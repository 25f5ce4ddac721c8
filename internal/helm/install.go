package helm

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
)

// Install describes a release's next revision.
type Install struct {
	Input Input
	// Repeatable is the render of Input that was checked.
	Repeatable *Rendering
	History    History
	// Note needs no format, revision or generated values.
	Note Note
	// Fresh says that none of the objects exists.
	Fresh bool
	// NoHooks is for a revision that changes nothing.
	NoHooks bool
	// NoRollback leaves a failed upgrade as it is.
	NoRollback bool
	Wait       Wait
	Timeout    time.Duration
}

// Render returns the objects of the next revision: with lookups answered, and the earlier revisions' random values.
func (r *Releases) Render(ctx context.Context, in Install, earlier *Earlier) (*Rendering, error) {
	live := &Live{Cluster: r.Cluster, Upgrade: earlier.Good != nil, Revision: in.History.Last().Number + 1}
	if live.Revision == 1 && !in.Repeatable.Random && !in.Repeatable.Looked && !in.Repeatable.dated {
		return in.Repeatable, nil
	}
	pins := in.Note.Pins
	for _, record := range earlier.Records {
		if record.Note != nil {
			live.Generated, pins = record.Note.Generated, slices.Concat(record.Note.Pins, in.Note.Pins)
		}
	}
	rendering, err := r.Parser.Render(ctx, in.Input, live)
	if err == nil {
		rendering.Settle(in.Input.Namespace, r.Kinds)
		err = r.pin(rendering, in.Repeatable, pins)
	}
	return rendering, err
}

// Install writes a release's next revision, whatever state the last one was left in.
// An upgrade that fails is followed by a return to the last good revision, unless it has begun to delete that one's objects.
func (r *Releases) Install(ctx context.Context, in Install, report func(string)) error {
	h := in.History
	earlier, err := r.Earlier(ctx, h)
	if err != nil {
		return err
	}
	rendering, err := r.Render(ctx, in, earlier)
	if err != nil {
		return err
	}
	// The caller holds the lock, so whoever left a revision pending is gone.
	for _, record := range earlier.Records {
		if record.Info.Status.IsPending() {
			if err := r.save(ctx, record, common.StatusFailed, "Interrupted", false); err != nil {
				return err
			}
		}
	}

	next := revision{
		Install: in, record: newRecord(in.Input, rendering, in.Note), number: h.Last().Number + 1, earlier: earlier,
		objects: rendering.Objects, hooks: rendering.Hooks, stale: r.Prune(h, earlier.Stale(rendering)),
		pending: common.StatusPendingInstall, pre: release.HookPreInstall, post: release.HookPostInstall, verb: "Install",
		plain: len(rendering.Generated)+len(rendering.Pins) == 0 &&
			slices.EqualFunc(rendering.Objects, in.Repeatable.Objects, func(a, b *Object) bool { return bytes.Equal(a.JSON, b.JSON) }),
	}
	if earlier.Good != nil {
		next.pending, next.pre, next.post, next.verb = common.StatusPendingUpgrade, release.HookPreUpgrade, release.HookPostUpgrade, "Upgrade"
	}
	if in.NoHooks {
		next.hooks = nil
	}
	begun, err := r.deploy(ctx, next, report)
	if err == nil || !begun || earlier.Good == nil || in.NoRollback || ctx.Err() != nil {
		return err
	}
	outcome, back := r.rollBack(ctx, next, report)
	if back != nil {
		return fmt.Errorf("%w\n  the return to revision %d failed too: %w", err, earlier.Good.Version, back)
	}
	return fmt.Errorf("%w\n  %s", err, outcome)
}
