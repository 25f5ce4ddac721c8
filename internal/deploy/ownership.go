package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// holder is whose an object is, by its own marks.
type holder int

const (
	// nobody is for an object that a person or a controller made.
	nobody holder = iota
	us
	// others are other owners, other tools and unmanaged add-ons.
	others
)

func (l *live) holderOf(object map[string]any) holder {
	if l.engine != nil {
		for _, h := range l.engine.holdings {
			if h.owns(object) && (release.Of(object) != "" || among(kube.RefOf(object), h.refs())) {
				return l.holderUnless(l.session.unmanaged(h.addon()))
			}
		}
	}
	releaseID := release.Of(object)
	if history := l.histories[releaseID]; len(history.Revisions) > 0 {
		return l.holderUnless(history.Last().Owner != l.releases.Owner || l.released[releaseID])
	}
	if owner := kube.OwnerOf(object); owner != "" {
		return l.holderUnless(owner != l.releases.Owner)
	}
	if releaseID != "" || gitops.Tracked(object) || kube.LabelsOf(object)["owner"] == "helm" {
		return others
	}
	return nobody
}

func (l *live) holderUnless(anothers bool) holder {
	if anothers {
		return others
	}
	return us
}

// othersData holds, by id, the data that others rely on, whatever its own marks say.
type othersData map[string]bool

// othersClaims finds the claims that others own or use, their volumes, and others' snapshots.
// With loose it also counts workloads that carry nobody's marks.
func (l *live) othersClaims(ctx context.Context, loose bool) (othersData, error) {
	kinds := append(kube.ClaimKinds(), kube.Core("Pod", "", ""), kube.Ref{APIVersion: "apps/v1", Kind: "StatefulSet"}, kube.Ref{APIVersion: "apps/v1", Kind: "Deployment"})
	objects, err := l.client.ListAll(ctx, kinds, kube.Query{})
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(object map[string]any) bool {
		return !kube.RefOf(object).IsData() && len(kube.MountedClaims(object))+len(kube.Items(object, "spec", "volumeClaimTemplates")) == 0
	})
	owners, err := l.client.Owners(ctx, objects)
	if err != nil {
		return nil, err
	}
	claims := slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool { return !kube.RefOf(object).IsData() })
	found := othersData{}
	for _, object := range objects {
		chain := append([]map[string]any{object}, owners.Above(object)...)
		heldBy := func(who holder) bool {
			return slices.ContainsFunc(chain, func(link map[string]any) bool { return l.holderOf(link) == who })
		}
		top := chain[len(chain)-1]
		unmarked := !heldBy(us) && !kube.RefOf(top).IsCustom() && !kube.RefOf(top).IsData() && !release.IsHook(top) && kube.Field(top, "metadata", "ownerReferences") == nil
		if !heldBy(others) && (!loose || !unmarked) {
			continue
		}
		for _, claim := range claims {
			ref := kube.RefOf(claim)
			_, made := kube.ClaimOrdinal(object, ref)
			mounted := ref.Is("", "PersistentVolumeClaim") && ref.Namespace == kube.RefOf(object).Namespace && slices.Contains(kube.MountedClaims(object), ref.Name)
			if made || mounted || kube.UID(claim) == kube.UID(object) {
				found[ref.ID()] = true
				found[kube.Core("PersistentVolume", "", kube.Text(claim, "spec", "volumeName")).ID()] = true
			}
		}
	}
	return found, nil
}

// othersCRDs finds the CRDs that others' releases ship too. Helm leaves no mark on those from a crds/ folder.
func (l *live) othersCRDs(ctx context.Context) (othersData, error) {
	histories := slices.DeleteFunc(slices.Collect(maps.Values(l.histories)), func(h release.History) bool {
		if l.engine != nil && slices.ContainsFunc(l.engine.sorted(), func(held *holding) bool { return held.Release == h.String() && !l.session.unmanaged(held.addon()) }) {
			return true
		}
		return h.Last().Owner == l.releases.Owner && !l.released[h.String()]
	})
	lists, err := kube.Each(ctx, histories, func(ctx context.Context, h release.History) ([]kube.Ref, error) {
		earlier, err := l.releases.Earlier(ctx, h)
		// Its own tool has just removed it, so it ships nothing.
		if errors.Is(err, release.ErrRecordGone) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return slices.Concat(l.releases.Shipped(earlier), chart.Refs(earlier.Hooks)), nil
	})
	found := othersData{}
	for _, ref := range slices.Concat(lists...) {
		found[ref.ID()] = true
	}
	return found, err
}

// allowDeletingData lets the guard delete data, as long as it is not others'.
func (l *live) allowDeletingData(ctx context.Context) error {
	theirs, err := l.othersClaims(ctx, true)
	if err != nil {
		return err
	}
	crds, err := l.othersCRDs(ctx)
	if err != nil {
		return err
	}
	maps.Copy(theirs, crds)
	l.releases.Expendable = func(object map[string]any) bool {
		return l.holderOf(object) != others && !theirs[kube.RefOf(object).ID()]
	}
	return nil
}
