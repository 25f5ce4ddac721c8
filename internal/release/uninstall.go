package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// IsHook reports whether a live object was made as a hook, and no release has taken it since.
func IsHook(live map[string]any) bool {
	return kube.Text(live, "metadata", "annotations", helmrelease.HookAnnotation) != "" && Of(live) == ""
}

// Guard returns the guard through which the owner's deletions go.
func (r *Manager) Guard() kube.Guard {
	return kube.Guard{Cluster: r.Cluster, Owner: r.Owner, Expendable: r.Expendable}
}

// Moving reports whether an object that one add-on gives up is another's to take.
func (r *Manager) Moving(ref kube.Ref) bool { return r.StillWanted != nil && r.StillWanted(ref) }

// Deletion asks for objects that no record lists to go, but for those that are kept or moving.
func (r *Manager) Deletion(refs []kube.Ref, belongs func(live map[string]any) bool) kube.Deletion {
	return kube.Deletion{Refs: refs, Belongs: belongs, Spare: func(live map[string]any) bool { return chart.Kept(live) || r.Moving(kube.RefOf(live)) }}
}

// Prune asks for those of a release's objects and hooks to go that are still its own, but for those that are kept or moving.
func (r *Manager) Prune(h History, objects []*chart.Object) kube.Deletion {
	return prune(h, objects, r.Moving)
}

func prune(h History, objects []*chart.Object, moving func(kube.Ref) bool) kube.Deletion {
	stored := map[string]*chart.Object{}
	var refs []kube.Ref
	for _, o := range objects {
		if stored[o.ID()] == nil {
			stored[o.ID()] = o
			refs = append(refs, o.Ref)
		}
	}
	// The server drops a namespace that a chart gives to a cluster-scoped object, so a live name may not be among the stored ones.
	was := func(live map[string]any, is func(*chart.Object) bool) bool {
		o := stored[kube.RefOf(live).ID()]
		return o != nil && is(o)
	}
	return kube.Deletion{
		Refs: refs,
		Belongs: func(live map[string]any) bool {
			return Of(live) == h.String() || IsHook(live) && was(live, func(o *chart.Object) bool { return o.Hook != nil })
		},
		Spare: func(live map[string]any) bool {
			return chart.Kept(live) || was(live, (*chart.Object).Kept) || moving(kube.RefOf(live))
		},
	}
}

// Uninstall removes a release, and can be run again at any point.
// What it keeps gets the owner label, by which a later deletion of data finds it.
func (r *Manager) Uninstall(ctx context.Context, h History, timeout time.Duration, report func(string)) error {
	earlier, err := r.Earlier(ctx, h)
	if err != nil {
		return err
	}
	last := earlier.Last()
	if last == nil {
		return r.Forget(ctx, h)
	}
	keys := earlier.Keys(h)
	if h.Untrusted {
		earlier.Hooks = nil
	}
	resumed := last.Info.Status == common.StatusUninstalling
	// To run such a hook again at the deletion would overwrite its passwords.
	existing, err := r.existingHooks(ctx, earlier.Hooks, keys.IDs)
	if err != nil {
		return err
	}
	hooks := hookRunner{Manager: r, hooks: chart.Without(earlier.Hooks, existing), objects: earlier.Objects, timeout: timeout, report: report}
	// Hooks of a release that never worked may never finish.
	hooks.optional = earlier.Good == nil && !resumed
	var unfinished error
	err = inSequence(ctx,
		func(ctx context.Context) error {
			// The status is written after these hooks, since they need objects that a resumed run may have deleted.
			if resumed {
				return nil
			}
			if err := withTimeout(timeout, func(ctx context.Context) error { return r.preserveKeys(ctx, h, earlier, report) })(ctx); err != nil {
				return err
			}
			if err := hooks.run(ctx, helmrelease.HookPreDelete); err != nil {
				return err
			}
			return r.save(ctx, last, common.StatusUninstalling, "Deletion underway", false)
		},
		withTimeout(timeout, func(ctx context.Context) error {
			_, err := r.Guard().Prepare(ctx, keys.Guard(r.Prune(h, earlier.Owned())), report)
			return err
		}),
		r.deletePhase(keys.Guard(r.Prune(h, slices.Concat(earlier.Objects, earlier.Held))), timeout, report),
		func(ctx context.Context) error {
			// As under Helm the release goes all the same, or a hook that cannot pass would hold it for ever.
			unfinished = hooks.run(ctx, helmrelease.HookPostDelete)
			return context.Cause(ctx)
		},
		// Helm leaves hook objects behind, and they would keep the namespace from going.
		r.deletePhase(keys.Guard(r.Prune(h, earlier.Hooks)), timeout, report),
		withTimeout(timeout, func(ctx context.Context) error { return r.Forget(ctx, h) }),
	)
	if err == nil && unfinished != nil {
		return fmt.Errorf("%w\n  the release is removed all the same", unfinished)
	}
	return err
}

// Unrecorded is a chart that another tool applied without a Helm record.
type Unrecorded struct {
	// Belongs judges each of Objects by its live metadata.
	Objects []kube.Ref
	Belongs func(map[string]any) bool
	Keys    Keys
	// Hooks are run around the deletion, and need their text.
	Hooks []*chart.Object
	// Begin is called between the pre-delete hooks and the first deletion.
	// A run that resumes must leave those hooks out, since they need objects that may be gone.
	Begin func(context.Context) error
}

// UninstallUnrecorded is Uninstall for a chart without a record.
func (r *Manager) UninstallUnrecorded(ctx context.Context, u Unrecorded, timeout time.Duration, report func(string)) error {
	hooks := hookRunner{Manager: r, hooks: u.Hooks, timeout: timeout, report: report}
	return inSequence(ctx,
		func(ctx context.Context) error { return hooks.run(ctx, helmrelease.HookPreDelete) },
		withTimeout(timeout, u.Begin),
		r.deletePhase(u.Keys.Guard(r.Deletion(u.Objects, u.Belongs)), timeout, report),
		func(ctx context.Context) error { return hooks.run(ctx, helmrelease.HookPostDelete) },
		r.deletePhase(r.Deletion(chart.Refs(u.Hooks), IsHook), timeout, report),
	)
}
