package helm

import (
	"context"
	"fmt"
	"slices"

	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/kube"
)

// standing returns the hooks with generated values that exist. Charts make a Secret a hook so that no upgrade touches it.
func (r *Releases) standing(ctx context.Context, hooks []*Object, ids []string) ([]*Object, error) {
	hooks = slices.DeleteFunc(slices.Clone(hooks), func(o *Object) bool {
		installs := o.Runs(release.HookPreInstall, release.HookPostInstall, release.HookPreUpgrade, release.HookPostUpgrade)
		return !installs || !slices.Contains(ids, o.ID())
	})
	live, err := kube.Each(ctx, Refs(hooks), r.Cluster.Metadata)
	var standing []*Object
	for i, o := range hooks {
		if live[i] != nil {
			standing = append(standing, o)
		}
	}
	return standing, err
}

// standingHooks returns the hooks that the deployed revision left in the cluster with generated values in them.
func (e *Earlier) standingHooks() []*Object {
	return slices.DeleteFunc(slices.Clone(e.Hooks), func(o *Object) bool {
		// A chart may render such a hook empty at an upgrade, since it does not run then.
		empty := len(kube.Map(asStored(o.Data), "data")) == 0
		return empty || e.Good == nil || e.Good.Note == nil || !slices.Contains(e.Good.Note.Standing, o.ID())
	})
}

// Vanished returns those hooks with generated values that someone has deleted since the deployed revision.
func (r *Releases) Vanished(ctx context.Context, e *Earlier) ([]*Object, error) {
	hooks := e.standingHooks()
	existing, err := r.standing(ctx, hooks, idsOf(hooks))
	return Without(hooks, existing), err
}

// Restore puts vanished hooks back as they were.
func (r *Releases) Restore(ctx context.Context, hooks []*Object, report func(string)) error {
	return kube.All(ctx, hooks, func(ctx context.Context, o *Object) error {
		err := kube.Retry(ctx, report, func() error {
			_, err := r.Cluster.Apply(ctx, o.Ref, o.Copy(), kube.Write{Manager: Manager, Quiet: true})
			return err
		})
		if err != nil {
			return fmt.Errorf("apply %s: %w", o.Ref, err)
		}
		return nil
	})
}

// noteOutcome adds to a revision's note what can be known only once it is deployed.
func (d *Draft) noteOutcome(ctx context.Context, note *Note) error {
	standing, err := d.releases.standing(ctx, d.Hooks, d.generatedIn)
	note.Standing, note.Looked = idsOf(standing), d.looked(ctx)
	return err
}

func idsOf(objects []*Object) []string {
	var ids []string
	for _, o := range objects {
		ids = append(ids, o.ID())
	}
	return ids
}
