package delivery

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// Comparison is one of the objects that an engine is to be given, beside the live one.
type Comparison struct {
	Object
	// Live is nil if there is none.
	Live gitops.Object
	// Differences are what applying it would change, concealed, and Refusal says why the server takes it for invalid.
	Differences []kube.Difference
	Refusal     error
}

// compare finds what applying objects would change. outdated says that they may also lose fields, which only a dry run shows.
func (o observer) compare(ctx context.Context, objects []Object, outdated bool) ([]Comparison, error) {
	return kube.Each(ctx, objects, func(ctx context.Context, want Object) (c Comparison, err error) {
		client, ref := o.sites[want.Hub], want.ref()
		c = Comparison{Object: want, Live: find(o.Objects, want.Hub, ref)}
		if c.Live == nil && client.Serves(ref.GVK()) {
			c.Live, err = client.Get(ctx, ref)
		}
		if err != nil || c.Live != nil && !outdated && len(kube.Lacks(c.Live, want.Data)) == 0 {
			return c, err
		}
		var after gitops.Object
		if (o.dryRuns || c.Live != nil) && client.Serves(ref.GVK()) {
			after, err = client.Apply(ctx, ref, want.Data, kube.Write{Manager: kube.Manager, DryRun: true})
		}
		switch {
		case apierrors.IsInvalid(err):
			c.Refusal = err
		case c.Live == nil:
		case after == nil:
			c.Differences = kube.Lacks(gitops.Readable(c.Live), gitops.Readable(want.Data))
		default:
			c.Differences = kube.Diff(gitops.Readable(c.Live), gitops.Readable(after))
		}
		c.Differences = o.cluster.Conceal(ref, c.Differences, cluster.Secrets{})
		return c, nil
	})
}

// list adds the changes of comparisons to a step, and refuses the objects that are someone else's.
func (d decider) list(step *cluster.Step, compared []Comparison, at diag.Position, addon string) {
	refuse := func(code diag.Code, fix, format string, args ...any) {
		step.Findings = append(step.Findings, diag.Errorf(code, at, format, args...).For(addon).WithFix("%s", fix))
	}
	for _, c := range compared {
		ours := find(d.Objects, c.Hub, c.ref()) != nil
		belongsTo, owner := gitops.Annotation(c.Live, gitops.StepAnnotation), kube.OwnerOf(c.Live)
		switch {
		case ours && belongsTo != c.step():
			refuse(diag.Conflict, "remove that with one up, and add this with the next", "%s still belongs to %s", c.Object, belongsTo)
		case ours || c.Live == nil:
		case owner != "" && owner != d.Cluster.Owner:
			refuse(diag.NotOwned, "remove it from one of the blueprints", "%s belongs to the blueprint with the owner %q", c.Object, owner)
		case d.state.Adopt:
			step.Set(plan.Adopt, c.String()+" was made by another tool")
		default:
			refuse(diag.NotOwned, "run up --adopt to take it over, or delete it", "%s exists, and nothing says that it is ours", c.Object)
		}
		switch {
		case c.Refusal != nil:
			refuse(diag.InvalidObject, "correct the blueprint, or upgrade "+d.state.Delivery.Engine.String(), "the API server refuses %s: %v", c.Object, c.Refusal)
		case c.Live == nil:
			step.Changes = append(step.Changes, plan.Change{Object: c.String(), To: c.ref().APIVersion})
		default:
			step.Changes = append(step.Changes, cluster.Changed(c.ref(), c.Differences)...)
		}
	}
}

func wanted(compared []Comparison) []Object {
	var objects []Object
	for _, c := range compared {
		objects = append(objects, c.Object)
	}
	return objects
}
