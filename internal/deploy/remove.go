package deploy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// removal is a release of ours that is to go. Its record says all that is needed, so its chart is not.
type removal struct {
	*decision
	history release.History
	note    release.Note
	objects []*chart.Object
	// deletion is what it asks of the guard, and shipped are the CRDs of its crds/ folders.
	deletion kube.Deletion
	shipped  []kube.Ref
}

func (r removal) has(role catalog.Role) bool { return slices.Contains(r.note.Roles, string(role)) }

// ours returns the owner's releases, sorted.
func (l *live) ours() []release.History {
	var ours []release.History
	for _, name := range slices.Sorted(maps.Keys(l.histories)) {
		if h := l.histories[name]; h.Last().Owner == l.releases.Owner {
			ours = append(ours, h)
		}
	}
	return ours
}

// removals decides how releases go. taken says which step ids are in use.
func (l *live) removals(ctx context.Context, histories []release.History, reason string, taken func(id string) bool) ([]removal, error) {
	removals, err := kube.Each(ctx, histories, func(ctx context.Context, h release.History) (removal, error) {
		r := removal{decision: decide(plan.Delete, reason), history: h, note: release.Note{Addon: h.Name, Key: h.Name}}
		earlier, err := l.releases.Earlier(ctx, h)
		if err != nil {
			return r, err
		}
		for _, record := range earlier.Records {
			if record.Note != nil {
				r.note = *record.Note
				l.session.hide(record.Note.Secrets...)
			}
		}
		r.objects, r.Addon = earlier.Objects, r.note.Addon
		// A team can write a record in its own namespace, and its hooks would run with an admin's rights.
		if kube.LabelsOf(l.namespaces[h.Namespace]).Has(resolve.TeamLabel) && len(earlier.Hooks) > 0 {
			r.Reason += "; its hooks are not run, since a team can write its record"
			earlier.Hooks, h.Untrusted = nil, true
		}
		r.deletion, r.shipped = earlier.Keys(h).Guard(l.releases.Prune(h, earlier.Owned())), l.releases.Shipped(earlier)
		if l.session.unmanaged(r.Addon) {
			l.release(r)
			return r, nil
		}
		timeout := cmp.Or(time.Duration(r.note.TimeoutSeconds)*time.Second, defaultTimeout)
		r.Run = func(ctx context.Context, report graph.Report) error {
			return l.releases.Uninstall(ctx, h, timeout, report)
		}
		return r, nil
	})
	used := map[string]bool{}
	for _, r := range removals {
		if r.decision == nil {
			continue
		}
		// An add-on that moves to another release or namespace is installed and removed in one plan.
		if r.ID = render.AddonStep(r.note.Key); taken(r.ID) || used[r.ID] {
			r.ID = "release/" + r.history.String()
		}
		used[r.ID] = true
	}
	return removals, err
}

// release turns a removal into the step that takes our marks off an unmanaged add-on.
func (l *live) release(r removal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.released[r.history.String()] = true
	r.Action, r.Reason = plan.Update, "no longer managed; it keeps running"
	r.Run = func(ctx context.Context, _ graph.Report) error {
		if err := l.disown(ctx, r); err != nil {
			return err
		}
		// The records go last, since they say that there is work left.
		return l.releases.Disown(ctx, r.history)
	}
}

// disown takes the owner label off an add-on's data and namespaces, so that no deletion of data finds them.
func (l *live) disown(ctx context.Context, r removal) error {
	refs := union(r.shipped, r.deletion.Refs)
	for _, ref := range append(slices.Clone(refs), kube.Ref{Namespace: r.history.Namespace}) {
		refs = union(refs, []kube.Ref{kube.Core("Namespace", "", ref.Namespace)})
	}
	for _, o := range r.objects {
		claims, err := l.client.Claims(ctx, o.Namespace, o.Data)
		if err != nil {
			return err
		}
		refs = union(refs, kube.RefsOf(claims))
	}
	return l.client.Disown(ctx, l.releases.Owner, refs)
}

// review asks the guard what a deletion comes to, and puts that into a decision.
func (l *live) review(ctx context.Context, d *decision, deletion kube.Deletion) error {
	verdict, err := l.releases.Guard().Review(ctx, deletion)
	if err != nil {
		return err
	}
	for _, ref := range kube.RefsOf(verdict.Going) {
		d.Changes = append(d.Changes, plan.Change{Object: ref.String(), From: ref.APIVersion})
	}
	d.kept = append(d.kept, slices.DeleteFunc(kube.RefsOf(verdict.Kept), l.releases.Moving)...)
	d.swept = append(d.swept, kube.RefsOf(verdict.Swept)...)
	return nil
}

// describe lists what a removal deletes, and what it keeps.
func (l *live) describe(ctx context.Context, r removal) error {
	if r.Action != plan.Delete {
		return nil
	}
	if err := l.review(ctx, r.decision, r.deletion); err != nil {
		return err
	}
	for _, crd := range r.shipped {
		if l.labelledOurs(l.crds[crd.Name]) && !l.releases.Moving(crd) {
			r.kept = append(r.kept, crd)
		}
	}
	for _, ref := range r.kept {
		kind, _ := l.client.KindOfCRD(ref.Name)
		if !ref.IsCRD() || !kind.IsData() || l.releases.Expendable != nil {
			continue
		}
		snapshots, err := l.client.Instances(ctx, ref)
		if err != nil {
			return err
		}
		r.kept = append(r.kept, kube.RefsOf(snapshots)...)
	}
	return nil
}

func (l *live) keep(refs ...kube.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = append(l.kept, refs...)
}

// reverse orders removals that are in g: each goes before what it needed, and controllers outlive what they finalize.
func reverse(g *graph.Graph, removals []removal) {
	for _, first := range removals {
		for _, later := range removals {
			if slices.Contains(first.note.Needs, later.note.Key) {
				g.Prefer(later.ID, first.ID, "it is still in use until then")
			}
		}
	}
	for _, first := range removals {
		balanced := slices.ContainsFunc(first.objects, func(o *chart.Object) bool { return kube.WantsBalancer(o.Data) })
		for _, later := range removals {
			if balanced && later.has(catalog.BalancerController) {
				g.Prefer(later.ID, first.ID, "it must delete that add-on's load balancers")
			}
		}
	}
}

// decideRemovals decides the releases of ours that the blueprint no longer has.
func (l *live) decideRemovals(ctx context.Context) (err error) {
	result := l.wanted.result
	unwanted := slices.DeleteFunc(l.ours(), func(h release.History) bool {
		return slices.ContainsFunc(result.Units, func(u *render.Unit) bool { return u.EKS == nil && l.historyOf(u).String() == h.String() })
	})
	if l.leaving, err = l.removals(ctx, unwanted, "no longer in the blueprint", func(id string) bool { return result.Order.Step(id) != nil }); err != nil {
		return err
	}
	for _, r := range l.leaving {
		if err := l.describe(ctx, r); err != nil {
			return err
		}
	}
	return nil
}
