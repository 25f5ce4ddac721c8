package release

import (
	"context"
	"encoding/json"
	"slices"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// existingHooks returns the hooks with generated values that exist. Charts make a Secret a hook so that no upgrade touches it.
func (r *Manager) existingHooks(ctx context.Context, hooks []*chart.Object, ids []string) ([]*chart.Object, error) {
	hooks = filter(hooks, func(o *chart.Object) bool {
		installs := o.Runs(helmrelease.HookPreInstall, helmrelease.HookPostInstall, helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade)
		return installs && slices.Contains(ids, o.ID())
	})
	missing, err := r.missing(ctx, hooks)
	return chart.Without(hooks, missing), err
}

// lastingHooks returns the hooks that the deployed revision left in the cluster with generated values in them.
func (e *Earlier) lastingHooks() []*chart.Object {
	return filter(e.Hooks, func(o *chart.Object) bool {
		// A chart may render such a hook empty at an upgrade, since it does not run then.
		empty := len(kube.Map(kube.AsStored(o.Data), "data")) == 0
		return !empty && e.Good != nil && e.Good.Note != nil && slices.Contains(e.Good.Note.Standing, o.ID())
	})
}

// Vanished returns the objects with generated values that no manifest lists, and that someone has deleted since the deployed revision.
func (r *Manager) Vanished(ctx context.Context, e *Earlier) ([]*chart.Object, error) {
	return r.missing(ctx, slices.Concat(e.lastingHooks(), e.Held))
}

func (r *Manager) missing(ctx context.Context, objects []*chart.Object) ([]*chart.Object, error) {
	live, err := kube.Each(ctx, chart.Refs(objects), r.Cluster.Metadata)
	var missing []*chart.Object
	for i, o := range objects {
		if live[i] == nil {
			missing = append(missing, o)
		}
	}
	return missing, err
}

// Restore puts deleted objects of a release back as they were.
func (r *Manager) Restore(ctx context.Context, h History, objects []*chart.Object, report func(string)) error {
	hooks := filter(objects, func(o *chart.Object) bool { return o.Hook != nil })
	if err := r.Apply(ctx, h, chart.Without(objects, hooks), true, report); err != nil {
		return err
	}
	return kube.All(ctx, hooks, func(ctx context.Context, o *chart.Object) error {
		return retryApply(ctx, o, report, func() error {
			_, err := r.Cluster.Apply(ctx, o.Ref, o.Copy(), kube.Write{Manager: FieldManager, Quiet: true})
			return err
		})
	})
}

// noteOutcome adds to a revision's note what can be known only once it is deployed.
func (d *Draft) noteOutcome(ctx context.Context, note *Note) error {
	existing, err := d.releases.existingHooks(ctx, d.Hooks, d.generatedIn)
	if err != nil {
		return err
	}
	note.Standing, note.Looked = idsOf(existing), d.lookupDigest(ctx)
	note.Held, err = d.captureHeld(ctx)
	return err
}

// captureHeld returns, as they are in the cluster, the objects with generated values that only a first install of the chart has.
func (d *Draft) captureHeld(ctx context.Context) ([]string, error) {
	var held []string
	ids := d.earlier.generatedIn()
	for _, o := range chart.Without(slices.Concat(d.earlier.Objects, d.earlier.Held), d.All()) {
		if !slices.Contains(ids, o.ID()) || find(d.in.Repeatable.Objects, o.ID()) == nil {
			continue
		}
		live, err := d.releases.Cluster.Get(ctx, o.Ref)
		if err != nil {
			return nil, err
		}
		object := kube.AsStored(o.Copy())
		if live != nil {
			object["data"] = live["data"]
		}
		text, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		held = append(held, string(text))
	}
	return held, nil
}
