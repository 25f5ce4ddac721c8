package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// Review is the guard's verdict on a deletion: what goes, what stays, and the data that goes along.
type Review struct {
	Going, Kept, Swept []kube.Ref
	// Felt are those among Going whose deletion may be felt by what runs.
	Felt []Going
}

// Review asks the guard what a deletion comes to. What another add-on takes is not counted as kept.
func (c *Client) Review(ctx context.Context, deletion kube.Deletion) (Review, error) {
	verdict, err := c.Releases.Guard().Review(ctx, deletion)
	if err != nil {
		return Review{}, err
	}
	review := Review{Going: kube.RefsOf(verdict.Going), Kept: slices.DeleteFunc(kube.RefsOf(verdict.Kept), c.Releases.Moving), Swept: kube.RefsOf(verdict.Swept)}
	felt := slices.DeleteFunc(slices.Clone(review.Going), func(ref kube.Ref) bool { return !feltWhenDeleted(ref) })
	review.Felt, err = kube.Each(ctx, felt, func(ctx context.Context, ref kube.Ref) (going Going, err error) {
		going.Live, err = c.Kube.Get(ctx, ref)
		if err == nil {
			going.Nodes, err = c.NodesOf(ctx, ref)
		}
		return going, err
	})
	return review, err
}

// ReviewRemoval is Review for a whole add-on, which also leaves the CRDs of its crds/ folders, and the snapshots of any that stay.
func (c *Client) ReviewRemoval(ctx context.Context, deletion kube.Deletion, shipped []kube.Ref) (Review, error) {
	review, err := c.Review(ctx, deletion)
	if err != nil {
		return review, err
	}
	for _, crd := range shipped {
		if c.Labelled(c.CRDs[crd.Name]) && !c.Releases.Moving(crd) {
			review.Kept = append(review.Kept, crd)
		}
	}
	for _, ref := range review.Kept {
		kind, _ := c.Kube.KindOfCRD(ref.Name)
		if !ref.IsCRD() || !kind.IsData() || c.Releases.Expendable != nil {
			continue
		}
		snapshots, err := c.Kube.Instances(ctx, ref)
		if err != nil {
			return review, err
		}
		review.Kept = append(review.Kept, kube.RefsOf(snapshots)...)
	}
	return review, nil
}

// Prune lists in a step what a reviewed deletion deletes and keeps.
func (s *Step) Prune(review Review) {
	s.Changes = append(s.Changes, Removed(review.Going)...)
	s.Kept = append(s.Kept, Names(review.Kept)...)
	for _, going := range review.Felt {
		s.Effects = append(s.Effects, going.effects()...)
	}
	s.Effects = append(s.Effects, DataEffects(slices.Concat(review.Going, review.Swept))...)
}

// Leaving is an add-on or workload that is to go. Its record or receipt says all that is needed, so its chart is not.
type Leaving struct {
	// Release is the namespace/name of its release, if it has one.
	Release string
	Note    release.Note
	Objects []*chart.Object
	// Hooks are those that its chart had, unless they will not run.
	Hooks []*chart.Object
	// Review is empty if the add-on keeps running, or if the cluster goes too.
	Review Review
}

// Has reports whether the add-on did a job for the whole cluster.
func (l Leaving) Has(role catalog.Role) bool { return slices.Contains(l.Note.Roles, string(role)) }

// Limit returns the time that the add-on had for each wait.
func (l Leaving) Limit() graph.Limit {
	return cmp.Or(graph.Limit(time.Duration(l.Note.TimeoutSeconds)*time.Second), DefaultLimit)
}

// DefaultLimit bounds an operation that belongs to no add-on.
const DefaultLimit = graph.Limit(resolve.DefaultTimeout)

// Removal is the step that deals with something that is leaving.
type Removal struct {
	*Step
	Leaving
}

// LetGo is the reason for the removal of an unmanaged add-on.
const LetGo = "no longer managed; it keeps running"

// NewRemoval returns a removal that has no operation yet.
func NewRemoval(id graph.ID, state *desired.State, leaving Leaving) Removal {
	step := NewStep(id, plan.Delete, "no longer in the blueprint")
	step.Addon, step.Basis.Digest = leaving.Note.Addon, leaving.Release
	for _, going := range leaving.Review.Felt {
		step.Judge(kube.RefOf(going.Live), going.Live)
	}
	if !state.Unmanaged(leaving.Note.Addon) {
		step.RunHooks(leaving.Hooks, helmrelease.HookPreDelete, helmrelease.HookPostDelete)
	}
	if state.Down {
		step.Reason = "the blueprint is taken down"
	}
	return Removal{step, leaving}
}

// Reverse orders removals that are in g: each goes before what it needed, and controllers outlive what they finalize.
func Reverse(g *graph.Graph, removals []Removal) {
	for _, first := range removals {
		for _, later := range removals {
			if slices.Contains(first.Note.Needs, later.Note.Key) {
				g.Prefer(later.ID, first.ID, "it is still in use until then")
			}
		}
	}
	for _, first := range removals {
		balanced := slices.ContainsFunc(first.Objects, func(o *chart.Object) bool { return kube.WantsBalancer(o.Data) })
		for _, later := range removals {
			if balanced && later.Has(catalog.BalancerController) {
				g.Prefer(later.ID, first.ID, "it must delete that add-on's load balancers")
			}
		}
	}
}

// Disown takes the owner label off an add-on's data and namespaces, so that no deletion of data finds them.
type Disown struct {
	graph.Limit
	Leaving Leaving
	// Refs are all that the add-on may have in the cluster.
	Refs []kube.Ref
	// History is its release, if that is Slipway's own.
	History release.History
}

// Run implements Op.
func (op Disown) Run(ctx context.Context, c *Client, _ graph.Report) error {
	own, _, _ := strings.Cut(op.Leaving.Release, "/")
	refs := kube.Union(op.Refs, []kube.Ref{kube.Core("Namespace", "", own)})
	for _, ref := range op.Refs {
		refs = kube.Union(refs, []kube.Ref{kube.Core("Namespace", "", ref.Namespace)})
	}
	for _, o := range op.Leaving.Objects {
		pvcs, err := c.Kube.Claims(ctx, o.Namespace, o.Data)
		if err != nil {
			return err
		}
		refs = kube.Union(refs, kube.RefsOf(pvcs))
	}
	if err := c.Kube.Disown(ctx, c.Owner, refs); err != nil {
		return err
	}
	// The records go last, since they say that there is work left.
	return c.Releases.Disown(ctx, op.History)
}
