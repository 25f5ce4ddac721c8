package direct

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// Leftovers is what remains of ours, on a cluster that lives on, once the releases have gone.
type Leftovers struct {
	// Kept is the data that stays.
	Kept []kube.Ref
	// CRDs, with that many custom objects, and PVCs are the data that goes. There is none unless that was asked for.
	CRDs, PVCs    []kube.Ref
	CustomObjects int
	Namespaces    []Contents
}

// Labelled returns the data and namespaces of ours that the cluster still has.
func Labelled(ctx context.Context, c *cluster.Client) ([]kube.Ref, error) {
	data, err := c.Find(ctx, kube.OwnerLabel+"="+c.Owner, kube.DataKinds()...)
	if err != nil {
		return nil, err
	}
	keys, err := keptKeys(ctx, c)
	return append(data, keys...), err
}

// keptKeys returns the Secrets and ConfigMaps of ours that were kept for the sake of PVCs.
func keptKeys(ctx context.Context, c *cluster.Client) ([]kube.Ref, error) {
	return c.Find(ctx, kube.KeptLabel+","+kube.OwnerLabel+"="+c.Owner, kube.KeyKinds()...)
}

func observeLeftovers(ctx context.Context, c *cluster.Client, reviews []cluster.Review) (Leftovers, error) {
	var l Leftovers
	known, err := Labelled(ctx, c)
	if err != nil {
		return l, err
	}
	for _, review := range reviews {
		known = kube.Union(known, kube.Union(review.Kept, review.Swept))
	}
	for _, ref := range known {
		if !ref.Is("", "Namespace") {
			l.Kept = append(l.Kept, ref)
			continue
		}
		contents, err := observeContents(ctx, c, ref)
		if err != nil {
			return l, err
		}
		l.Namespaces = append(l.Namespaces, contents)
	}
	if c.Source.DeleteData {
		err = l.observeData(ctx, c)
	}
	return l, err
}

// observeData asks the guard which of the kept data may go after all.
func (l *Leftovers) observeData(ctx context.Context, c *cluster.Client) error {
	data := slices.DeleteFunc(l.Kept, func(ref kube.Ref) bool { return !ref.IsData() })
	review, err := c.Review(ctx, kube.Deletion{Refs: data})
	if err != nil {
		return err
	}
	l.Kept = review.Kept
	for _, ref := range review.Going {
		if ref.IsCRD() {
			l.CRDs = append(l.CRDs, ref)
		} else {
			l.PVCs = append(l.PVCs, ref)
		}
	}
	loose, all, err := customObjects(ctx, c, l.CRDs)
	if err != nil {
		return err
	}
	l.CustomObjects = all
	review, err = c.Review(ctx, kube.Deletion{Refs: loose})
	if err != nil {
		return err
	}
	l.PVCs = kube.Union(l.PVCs, review.Swept)
	keys, err := keptKeys(ctx, c)
	for _, key := range keys {
		if opensAny(key, l.Kept) {
			l.Kept = append(l.Kept, key)
		} else {
			l.PVCs = append(l.PVCs, key)
		}
	}
	return err
}

// opensAny reports whether a key may hold the password to any of some data.
func opensAny(key kube.Ref, kept []kube.Ref) bool {
	return slices.ContainsFunc(kept, func(ref kube.Ref) bool { return ref.IsData() && ref.Namespace == key.Namespace })
}

// customObjects counts the objects of some CRDs, and returns those that nothing else will delete. A release deletes its own, since its hooks may need them.
func customObjects(ctx context.Context, c *cluster.Client, crds []kube.Ref) (loose []kube.Ref, all int, err error) {
	lists, err := kube.Each(ctx, crds, c.Kube.Instances)
	objects := slices.Concat(lists...)
	for _, live := range objects {
		if c.Histories[release.Of(live)].Last().Owner == "" && len(kube.Items(live, "metadata", "ownerReferences")) == 0 {
			loose = append(loose, kube.RefOf(live))
		}
	}
	return loose, len(objects), err
}

// decide adds what follows the removals in g: data if that was asked for, and then namespaces.
func (l *Leftovers) decide(g *graph.Graph, inv cluster.Inventory, removals []cluster.Removal) (kept, staying []string) {
	l.decideData(g, inv, removals)
	kept = cluster.Names(l.Kept)
	earlier := slices.Clone(g.Steps())
	for _, n := range l.Namespaces {
		// With nothing else to remove, what a namespace holds is already known, and a second down is empty.
		reason := n.Others
		if len(earlier) == 0 {
			reason = n.Any
		}
		if i := slices.IndexFunc(l.Kept, func(ref kube.Ref) bool { return ref.Namespace == n.Name }); i >= 0 {
			reason = cmp.Or(reason, "it holds "+l.Kept[i].String())
		}
		if reason != "" {
			kept = append(kept, n.String())
			staying = append(staying, stays(n.Ref, reason))
			continue
		}
		step := deletion(graph.Namespace.ID(n.Name), "it is ours, and goes unless it holds others' objects", nil, deleteNamespace{cluster.DefaultLimit, n.Ref})
		for _, other := range earlier {
			step.Need(other.ID, "a namespace goes after its contents")
		}
		g.Add(step)
	}
	return kept, staying
}

func (l *Leftovers) decideData(g *graph.Graph, inv cluster.Inventory, removals []cluster.Removal) {
	objects, crds, pvcs := graph.Cluster.ID("custom-objects"), graph.Cluster.ID("crds"), graph.Cluster.ID("claims")
	if len(l.CRDs) > 0 {
		reason := fmt.Sprintf("custom objects go with --delete-data, while their controllers run: %d in all", l.CustomObjects)
		g.Add(deletion(objects, reason, nil, deleteCustomObjects{cluster.DefaultLimit, l.CRDs}))
		g.Add(deletion(crds, "CRDs go with --delete-data", l.CRDs, deleteObjects{cluster.DefaultLimit, kube.Deletion{Refs: l.CRDs, Belongs: inv.Labelled}}))
	}
	if len(l.PVCs) > 0 {
		g.Add(deletion(pvcs, "claims go with --delete-data", l.PVCs, deletePVCs{cluster.DefaultLimit, l.Kept}))
	}
	g.Require(crds, objects, "their objects go first")
	g.Require(pvcs, objects, "their controllers would make the claims again")
	for _, r := range removals {
		g.Require(r.ID, objects, "it may have to finalize them")
		g.Require(crds, r.ID, "CRDs go after their controller")
		if r.Has(catalog.VolumeDriver) {
			g.Require(r.ID, pvcs, "it must delete the volumes")
		}
	}
	for _, r := range removals {
		g.Prefer(pvcs, r.ID, "a claim goes once no pod uses it")
	}
}

// deleteCustomObjects deletes the objects of some CRDs that belong to no release and have no owner.
type deleteCustomObjects struct {
	graph.Limit
	CRDs []kube.Ref
}

func (op deleteCustomObjects) Run(ctx context.Context, c *cluster.Client, report graph.Report) error {
	loose, _, err := customObjects(ctx, c, op.CRDs)
	if err != nil {
		return err
	}
	return c.Releases.Guard().Remove(ctx, kube.Deletion{Refs: loose, Belongs: c.Releases.Expendable}, report)
}

// deletePVCs deletes the PVCs, snapshots and volumes that have our label, with the custom objects and passwords that were kept for their sake.
type deletePVCs struct {
	graph.Limit
	// Kept is the data whose passwords stay.
	Kept []kube.Ref
}

func (op deletePVCs) Run(ctx context.Context, c *cluster.Client, report graph.Report) error {
	data, err := c.Kube.ListAll(ctx, slices.Concat(kube.ClaimKinds(), kube.VolumeKinds()), kube.Query{Labels: kube.OwnerLabel + "=" + c.Owner, MetadataOnly: true})
	if err != nil {
		return err
	}
	data = slices.DeleteFunc(data, func(live map[string]any) bool { return !c.Releases.Expendable(live) })
	owners, err := c.Kube.Owners(ctx, data)
	if err != nil {
		return err
	}
	refs := kube.RefsOf(data)
	for _, owner := range owners {
		if kube.RefOf(owner).IsCustom() {
			refs = kube.Union(refs, []kube.Ref{kube.RefOf(owner)})
		}
	}
	if err := c.Releases.Guard().Remove(ctx, kube.Deletion{Refs: refs, Belongs: c.Labelled}, report); err != nil {
		return err
	}
	// The passwords go last, so that an interrupted run leaves no PVC without them.
	keys, err := keptKeys(ctx, c)
	if err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key kube.Ref) bool { return opensAny(key, op.Kept) })
	return c.Releases.Guard().Remove(ctx, kube.Deletion{Refs: keys, Belongs: c.Releases.Expendable}, report)
}
