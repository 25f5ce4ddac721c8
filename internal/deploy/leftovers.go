package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// Steps that delete data from a cluster that lives on.
const (
	stepCustomObjects = "cluster/custom-objects"
	stepClaims        = "cluster/claims"
	stepCRDs          = "cluster/crds"
)

func (l *live) labelledOurs(object map[string]any) bool {
	return kube.OwnerOf(object) == l.releases.Owner
}

func (l *live) withOurLabel(ctx context.Context, kinds ...kube.Ref) ([]map[string]any, error) {
	return l.client.ListAll(ctx, kinds, kube.Query{Labels: kube.OwnerLabel + "=" + l.releases.Owner, MetadataOnly: true})
}

// labelled returns the data and namespaces of ours that the cluster still has.
func (l *live) labelled(ctx context.Context) ([]kube.Ref, error) {
	objects, err := l.withOurLabel(ctx, kube.DataKinds()...)
	if err != nil {
		return nil, err
	}
	keys, err := l.keptKeys(ctx)
	return kube.RefsOf(append(objects, keys...)), err
}

// keptKeys returns the Secrets and ConfigMaps of ours that were kept for the sake of claims.
func (l *live) keptKeys(ctx context.Context) ([]map[string]any, error) {
	return l.client.ListAll(ctx, kube.KeyKinds(), kube.Query{Labels: kube.KeptLabel + "," + kube.OwnerLabel + "=" + l.releases.Owner, MetadataOnly: true})
}

// planLeftovers plans what follows the releases on a cluster that lives on: data if asked, and then namespaces.
func (l *live) planLeftovers(ctx context.Context, steps *graph.Graph) error {
	known, err := l.labelled(ctx)
	if err != nil {
		return err
	}
	for _, r := range l.leaving {
		known = union(known, union(r.kept, r.swept))
		r.kept = nil
	}
	var namespaces, rest []kube.Ref
	for _, ref := range known {
		if ref.Is("", "Namespace") {
			namespaces = append(namespaces, ref)
		} else {
			rest = append(rest, ref)
		}
	}
	if !l.session.options.DeleteData {
		l.keep(rest...)
	} else if err := l.planData(ctx, steps, rest); err != nil {
		return err
	}

	earlier := slices.Clone(steps.Steps())
	for _, ref := range namespaces {
		// With nothing else to remove, what a namespace holds is already known, and a second down is empty.
		reason, err := l.holds(ctx, ref.Name, len(earlier) == 0)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(l.kept, func(kept kube.Ref) bool { return kept.Namespace == ref.Name }); i >= 0 && reason == "" {
			reason = "it holds " + l.kept[i].String()
		}
		if reason != "" {
			l.keep(ref)
			l.staying = append(l.staying, stays(ref, reason))
			continue
		}
		step := deletion(render.NamespaceStep(ref.Name), "it is ours, and goes unless it holds others' objects", nil,
			bounded(defaultTimeout, func(ctx context.Context, report graph.Report) error { return l.removeNamespace(ctx, ref, report) }))
		for _, other := range earlier {
			step.Need(other.ID, "a namespace goes after its contents")
		}
		steps.Add(step)
	}
	return nil
}

// planData plans the deletion of what the guard allows of the data that is ours, and keeps the rest.
func (l *live) planData(ctx context.Context, steps *graph.Graph, known []kube.Ref) error {
	data := slices.DeleteFunc(slices.Clone(known), func(ref kube.Ref) bool { return !ref.IsData() })
	verdict, err := l.releases.Guard().Review(ctx, kube.Deletion{Refs: data})
	if err != nil {
		return err
	}
	l.keep(kube.RefsOf(verdict.Kept)...)
	var crds, claims []kube.Ref
	for _, ref := range kube.RefsOf(verdict.Going) {
		if ref.IsCRD() {
			crds = append(crds, ref)
		} else {
			claims = append(claims, ref)
		}
	}
	objects, err := l.looseObjects(ctx, crds)
	if err != nil {
		return err
	}
	verdict, err = l.releases.Guard().Review(ctx, kube.Deletion{Refs: objects})
	if err != nil {
		return err
	}
	claims = union(claims, kube.RefsOf(verdict.Swept))
	lists, err := kube.Each(ctx, crds, l.client.Instances)
	if err != nil {
		return err
	}
	if len(crds) > 0 {
		l.planCRDs(steps, crds, len(slices.Concat(lists...)))
	}
	keys, err := l.keptKeys(ctx)
	if err != nil {
		return err
	}
	for _, key := range kube.RefsOf(keys) {
		if l.keepsClaimIn(key.Namespace) {
			l.keep(key)
		} else {
			claims = append(claims, key)
		}
	}
	if len(claims) > 0 {
		l.planClaims(steps, claims)
	}
	return nil
}

func (l *live) keepsClaimIn(namespace string) bool {
	return slices.ContainsFunc(l.kept, func(ref kube.Ref) bool { return ref.IsData() && ref.Namespace == namespace })
}

func (l *live) planCRDs(steps *graph.Graph, crds []kube.Ref, count int) {
	reason := fmt.Sprintf("custom objects go with --delete-data, while their controllers run: %d in all", count)
	steps.Add(deletion(stepCustomObjects, reason, nil, bounded(defaultTimeout, func(ctx context.Context, report graph.Report) error {
		objects, err := l.looseObjects(ctx, crds)
		if err != nil {
			return err
		}
		return l.releases.Guard().Remove(ctx, kube.Deletion{Refs: objects, Belongs: l.releases.Expendable}, report)
	})))
	last := deletion(stepCRDs, "CRDs go with --delete-data", crds, bounded(defaultTimeout, func(ctx context.Context, report graph.Report) error {
		return l.releases.Guard().Remove(ctx, kube.Deletion{Refs: crds, Belongs: l.labelledOurs}, report)
	}))
	last.Need(stepCustomObjects, "their objects go first")
	for _, r := range l.leaving {
		r.Need(stepCustomObjects, "it may have to finalize them")
		last.Need(r.ID, "CRDs go after their controller")
	}
	steps.Add(last)
}

func (l *live) planClaims(steps *graph.Graph, claims []kube.Ref) {
	step := deletion(stepClaims, "claims go with --delete-data", claims, bounded(defaultTimeout, l.removeClaims))
	steps.Add(step)
	if steps.Step(stepCustomObjects) != nil {
		step.Need(stepCustomObjects, "their controllers would make the claims again")
	}
	for _, r := range l.leaving {
		if r.has(catalog.VolumeDriver) {
			r.Need(stepClaims, "it must delete the volumes")
		}
	}
	for _, r := range l.leaving {
		steps.Prefer(stepClaims, r.ID, "a claim goes once no pod uses it")
	}
}

// removeClaims deletes the claims, snapshots and volumes that have our label, with the custom objects that were kept for their sake.
func (l *live) removeClaims(ctx context.Context, report graph.Report) error {
	data, err := l.withOurLabel(ctx, slices.Concat(kube.ClaimKinds(), kube.VolumeKinds())...)
	if err != nil {
		return err
	}
	data = slices.DeleteFunc(data, func(object map[string]any) bool { return !l.releases.Expendable(object) })
	owners, err := l.client.Owners(ctx, data)
	if err != nil {
		return err
	}
	refs := kube.RefsOf(data)
	for _, owner := range owners {
		if kube.RefOf(owner).IsCustom() {
			refs = union(refs, []kube.Ref{kube.RefOf(owner)})
		}
	}
	if err := l.releases.Guard().Remove(ctx, kube.Deletion{Refs: refs, Belongs: l.labelledOurs}, report); err != nil {
		return err
	}
	// The passwords go last, so that an interrupted run leaves no claim without them.
	keys, err := l.keptKeys(ctx)
	if err != nil {
		return err
	}
	refs = slices.DeleteFunc(kube.RefsOf(keys), func(key kube.Ref) bool { return l.keepsClaimIn(key.Namespace) })
	return l.releases.Guard().Remove(ctx, kube.Deletion{Refs: refs, Belongs: l.releases.Expendable}, report)
}

// looseObjects returns the objects of some CRDs that nothing else will delete. A release deletes its own, since its hooks may need them.
func (l *live) looseObjects(ctx context.Context, crds []kube.Ref) ([]kube.Ref, error) {
	lists, err := kube.Each(ctx, crds, l.client.Instances)
	return kube.RefsOf(slices.DeleteFunc(slices.Concat(lists...), func(object map[string]any) bool {
		return l.histories[release.Of(object)].Last().Owner != "" || len(kube.Items(object, "metadata", "ownerReferences")) > 0
	})), err
}
