package release

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// secureKeys sees to it, before a release with claims goes, that the passwords to those will outlast it.
// It puts back its own that someone has deleted, and marks those that another release of the owner's has generated for it.
func (r *Manager) secureKeys(ctx context.Context, h History, earlier *Earlier, report func(string)) error {
	keys := earlier.Keys(h)
	var borrowed []kube.Ref
	for _, o := range earlier.Objects {
		for _, name := range kube.UsedSecrets(o.Data) {
			if ref := kube.Core("Secret", o.Namespace, name); find(earlier.Owned(), ref.ID()) == nil && !slices.Contains(borrowed, ref) {
				borrowed = append(borrowed, ref)
			}
		}
	}
	// A record that a team could have written must not have objects made with an admin's rights.
	if r.Expendable != nil || h.Untrusted || len(keys.IDs)+len(borrowed) == 0 {
		return nil
	}
	claims, err := r.Cluster.List(ctx, kube.Core("PersistentVolumeClaim", h.Namespace, ""), kube.Query{MetadataOnly: true})
	if err != nil || !slices.ContainsFunc(claims, keys.Guard(kube.Deletion{}).Claim) {
		return err
	}
	own := filter(earlier.restorable(), func(o *chart.Object) bool { return slices.Contains(keys.IDs, o.ID()) && o.Namespace == h.Namespace })
	deleted, err := r.missing(ctx, own)
	if err == nil {
		err = r.Restore(ctx, h, deleted, report)
	}
	if err != nil || len(borrowed) == 0 {
		return err
	}
	return r.markBorrowed(ctx, borrowed)
}

func (r *Manager) markBorrowed(ctx context.Context, secrets []kube.Ref) error {
	histories, err := r.Histories(ctx)
	if err != nil {
		return err
	}
	return kube.All(ctx, secrets, func(ctx context.Context, ref kube.Ref) error {
		live, err := r.Cluster.Metadata(ctx, ref)
		maker := histories[Of(live)]
		if err != nil || maker.Last().Owner != r.Owner {
			return err
		}
		earlier, err := r.Earlier(ctx, maker)
		if err != nil || !slices.Contains(earlier.generatedIn(), ref.ID()) {
			return err
		}
		return r.Cluster.Label(ctx, ref, map[string]any{kube.KeptLabel: "true", kube.OwnerLabel: r.Owner})
	})
}
