package cluster

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// Ownership is whose an object is, by its own marks.
type Ownership int

// Nobody's was made by a person or a controller. Others are other owners, other tools and unmanaged add-ons.
const (
	Nobodys Ownership = iota
	Ours
	Others
)

// Whose judges a live object.
func (inv Inventory) Whose(live map[string]any) Ownership {
	oursIf := func(ours bool) Ownership {
		if ours {
			return Ours
		}
		return Others
	}
	name := release.Of(live)
	for _, h := range inv.Holders {
		if h.Owns(live) && (name != "" || kube.RefOf(live).In(h.Objects)) {
			return oursIf(!h.Unmanaged)
		}
	}
	switch {
	case len(inv.Histories[name].Revisions) > 0:
		return oursIf(inv.OwnsRelease(inv.Histories[name]) && !inv.Unmanaged[name])
	case kube.OwnerOf(live) != "":
		return oursIf(inv.Labelled(live))
	case name != "" || gitops.Tracked(live) || kube.LabelsOf(live)["owner"] == "helm":
		return Others
	}
	return Nobodys
}

// ObserveUnmanaged fills in Unmanaged. Only a release's records say which add-on it is.
func (c *Client) ObserveUnmanaged(ctx context.Context) error {
	c.Unmanaged = map[string]bool{}
	if len(c.Source.UnmanagedAddons()) == 0 {
		return nil
	}
	for _, h := range c.Sorted(c.OwnsRelease) {
		earlier, err := c.Earlier(ctx, h)
		if err != nil {
			return err
		}
		c.Unmanaged[h.String()] = c.Source.Unmanaged(NoteOf(h, earlier).Addon)
	}
	return nil
}

// NoteOf returns the newest note of a release of ours, or makes one up from its name.
func NoteOf(h release.History, earlier *release.Earlier) release.Note {
	for _, record := range slices.Backward(earlier.Records) {
		if record.Note != nil {
			return *record.Note
		}
	}
	return release.Note{Addon: h.Name, Key: h.Name}
}

// AllowDeletingData lets the guard delete data, as long as it is not others'.
func (c *Client) AllowDeletingData(ctx context.Context) error {
	theirs, err := c.othersPVCs(ctx, true)
	if err != nil {
		return err
	}
	crds, err := c.othersCRDs(ctx)
	for _, crd := range crds {
		theirs[crd.ID()] = true
	}
	c.Releases.Expendable = func(live map[string]any) bool { return c.Whose(live) != Others && !theirs[kube.RefOf(live).ID()] }
	return err
}

// othersPVCs finds, by id, the PVCs that others own or use, their volumes, and others' snapshots.
// With loose it also counts workloads that carry nobody's marks.
func (c *Client) othersPVCs(ctx context.Context, loose bool) (map[string]bool, error) {
	kinds := append(kube.ClaimKinds(), kube.Core("Pod", "", ""), kube.Apps("StatefulSet", ""), kube.Apps("Deployment", ""))
	objects, err := c.Kube.ListAll(ctx, kinds, kube.Query{})
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(object map[string]any) bool {
		return !kube.RefOf(object).IsData() && len(kube.MountedClaims(object))+len(kube.Items(object, "spec", "volumeClaimTemplates")) == 0
	})
	owners, err := c.Kube.Owners(ctx, objects)
	if err != nil {
		return nil, err
	}
	pvcs := slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool { return !kube.RefOf(object).IsData() })
	found := map[string]bool{}
	for _, object := range objects {
		if !c.othersChain(append([]map[string]any{object}, owners.Above(object)...), loose) {
			continue
		}
		for _, pvc := range pvcs {
			ref := kube.RefOf(pvc)
			_, made := kube.ClaimOrdinal(object, ref)
			mounted := ref.Is("", "PersistentVolumeClaim") && ref.Namespace == kube.RefOf(object).Namespace && slices.Contains(kube.MountedClaims(object), ref.Name)
			if made || mounted || kube.UID(pvc) == kube.UID(object) {
				found[ref.ID()] = true
				found[kube.Core("PersistentVolume", "", kube.Text(pvc, "spec", "volumeName")).ID()] = true
			}
		}
	}
	return found, nil
}

// othersChain judges an object together with all that own it, the nearest first.
func (inv Inventory) othersChain(chain []map[string]any, loose bool) bool {
	has := func(whose Ownership) bool {
		return slices.ContainsFunc(chain, func(link map[string]any) bool { return inv.Whose(link) == whose })
	}
	top := chain[len(chain)-1]
	workload := !kube.RefOf(top).IsCustom() && !kube.RefOf(top).IsData() && !release.IsHook(top) && kube.Field(top, "metadata", "ownerReferences") == nil
	return has(Others) || loose && workload && !has(Ours)
}

// othersCRDs finds the CRDs that others' releases ship too. Helm leaves no mark on those from a crds/ folder.
func (c *Client) othersCRDs(ctx context.Context) ([]kube.Ref, error) {
	histories := c.Sorted(func(h release.History) bool {
		delivered := slices.ContainsFunc(c.Holders, func(held Holder) bool { return held.Release == h.String() && !held.Unmanaged })
		return !delivered && (!c.OwnsRelease(h) || c.Unmanaged[h.String()])
	})
	lists, err := kube.Each(ctx, histories, func(ctx context.Context, h release.History) ([]kube.Ref, error) {
		earlier, err := c.Releases.Earlier(ctx, h)
		// Its own tool has just removed it, so it ships nothing.
		if errors.Is(err, release.ErrRecordGone) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		return slices.Concat(c.Releases.Shipped(earlier), chart.Refs(earlier.Hooks)), nil
	})
	return slices.Concat(lists...), err
}

// Volumes reads what a cluster that is to be deleted knows of its EBS volumes and snapshots.
func (c *Client) Volumes(ctx context.Context) (*cloud.Volumes, error) {
	objects, err := c.Kube.ListAll(ctx, kube.VolumeKinds(), kube.Query{})
	if err != nil || len(objects) == 0 {
		return &cloud.Volumes{}, err
	}
	theirs, err := c.othersPVCs(ctx, false)
	if err != nil {
		return nil, err
	}
	known := &cloud.Volumes{}
	for _, o := range objects {
		// The older form of a volume's id is aws://ZONE/ID.
		id := cmp.Or(kube.Text(o, "spec", "csi", "volumeHandle"), kube.Text(o, "status", "snapshotHandle"),
			kube.Text(o, "spec", "source", "snapshotHandle"), path.Base(kube.Text(o, "spec", "awsElasticBlockStore", "volumeID")))
		snapshot := kube.Ref{APIVersion: kube.RefOf(o).APIVersion, Kind: "VolumeSnapshot"}
		snapshot.Namespace, snapshot.Name = kube.Text(o, "spec", "volumeSnapshotRef", "namespace"), kube.Text(o, "spec", "volumeSnapshotRef", "name")
		switch {
		case cmp.Or(kube.Text(o, "spec", "persistentVolumeReclaimPolicy"), kube.Text(o, "spec", "deletionPolicy")) != "Delete":
			known.Retained = append(known.Retained, id)
		case c.Whose(o) == Others || theirs[kube.RefOf(o).ID()] || theirs[snapshot.ID()]:
			known.Others = append(known.Others, id)
		default:
			known.Deletable = append(known.Deletable, id)
		}
	}
	return known, nil
}
