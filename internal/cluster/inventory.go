package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// Inventory is what a cluster holds, in outline, and who holds it. Its methods make no request.
type Inventory struct {
	// Owner is the blueprint's, as its label has it.
	Owner string
	// Histories holds every Helm release by namespace/name. Namespaces and CRDs hold metadata by name.
	Histories        map[string]release.History
	Namespaces, CRDs map[string]map[string]any
	// Holders are all that GitOps tells direct delivery.
	Holders []Holder
	// EKSAddons are those of ours that the blueprint no longer has.
	EKSAddons []EKSAddon
	// Unmanaged holds the releases of ours that the blueprint lets go. Only a teardown needs it.
	Unmanaged map[string]bool
}

// Holder is an add-on or workload that the blueprint has given to a GitOps engine, with the objects that it holds.
type Holder struct {
	Step graph.ID
	// Main is its Application, HelmRelease or Kustomization, and Release the namespace/name of its chart's release.
	Main    kube.Ref
	Release string
	// Objects are all that it may have in the cluster. Borrowed are the CRDs among them that were someone else's before.
	Objects, Borrowed []kube.Ref
	Unmanaged         bool
}

// Owns reports whether a live object has the holder's marks.
func (h Holder) Owns(live map[string]any) bool {
	if h.Main.Name == "" || kube.RefOf(live).In(h.Borrowed) {
		return false
	}
	return h.Release != "" && release.Of(live) == h.Release || gitops.EngineOf(h.Main).Tracks(h.Main.Name, live)
}

// ObserveInventory lists the cluster's releases, namespaces and CRDs.
func (c *Client) ObserveInventory(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		c.Namespaces, err = c.listByName(ctx, kube.Core("Namespace", "", ""))
		return err
	})
	group.Go(func() (err error) {
		c.CRDs, err = c.listByName(ctx, kube.CRD(""))
		return err
	})
	group.Go(func() (err error) {
		c.Histories, err = c.Releases.Histories(ctx)
		return err
	})
	return group.Wait()
}

func (c *Client) listByName(ctx context.Context, kind kube.Ref) (map[string]map[string]any, error) {
	objects, err := c.Kube.List(ctx, kind, kube.Query{MetadataOnly: true})
	named := map[string]map[string]any{}
	for _, object := range objects {
		// Those of a CRD are large, and those of a namespace say whose its labels are.
		if kind.IsCRD() {
			delete(kube.Map(object, "metadata"), "managedFields")
		}
		named[kube.RefOf(object).Name] = object
	}
	return named, err
}

// HistoryOf returns a unit's release, which has no revisions if it does not exist.
func (inv Inventory) HistoryOf(u *render.Unit) release.History {
	return release.History{Namespace: u.Namespace, Name: u.Release, Revisions: inv.Histories[u.ReleaseName()].Revisions}
}

// Sorted returns the releases that pass a test, by namespace and name.
func (inv Inventory) Sorted(keep func(release.History) bool) []release.History {
	var found []release.History
	for _, name := range slices.Sorted(maps.Keys(inv.Histories)) {
		if keep(inv.Histories[name]) {
			found = append(found, inv.Histories[name])
		}
	}
	return found
}

// OwnsRelease reports whether a release is the owner's.
func (inv Inventory) OwnsRelease(h release.History) bool { return h.Last().Owner == inv.Owner }

// OthersRelease reports whether a release is that of a blueprint with another owner.
func (inv Inventory) OthersRelease(h release.History) bool {
	return h.Last().Owner != "" && !inv.OwnsRelease(h)
}

// Labelled reports whether a live object has the owner's label.
func (inv Inventory) Labelled(live map[string]any) bool { return kube.OwnerOf(live) == inv.Owner }

// HolderOf returns the holder of a unit that is still an engine's. For any other it returns the zero one, which owns nothing.
func (inv Inventory) HolderOf(u *render.Unit) (Holder, bool) {
	for _, h := range inv.Holders {
		if h.Step == u.Step() {
			return h, true
		}
	}
	return Holder{}, false
}

// EKSAddon is an EKS add-on of ours that is to go. EKS deletes either all of an add-on's objects, CRDs
// included, or none. So where there may be data it deletes none, and the rest go through the guard.
type EKSAddon struct {
	cloud.InstalledAddon
	// Purge is set if it has no data, so that EKS can do the deleting.
	Purge bool
	// Objects are those that are known to be its own, and Unsure is the data that may be.
	Objects, Unsure []kube.Ref
	// Heirs are the keys of the units that render some of the same objects, or take its place.
	Heirs []string
}

// ByEKS reports whether a live object has the field manager with which EKS applies its add-ons.
func ByEKS(live map[string]any) bool { return slices.Contains(kube.Managers(live), "eks") }

// Blank reports whether a service account has no field at all, and so no manager that would say who made it.
func Blank(live map[string]any) bool {
	ref := kube.RefOf(live)
	return ref.Is("", "ServiceAccount") && ref.Name != "default" && len(kube.Managers(live)) == 0
}

// Predecessor returns the leaving EKS add-on whose live object a unit renders too, or nil.
func (inv Inventory) Predecessor(u *render.Unit, live map[string]any) *EKSAddon {
	for i, a := range inv.EKSAddons {
		if (ByEKS(live) || Blank(live)) && (a.Addon == u.Addon || kube.RefOf(live).In(a.Objects)) {
			return &inv.EKSAddons[i]
		}
	}
	return nil
}

// Purgeable names the leaving add-ons whose objects EKS may delete.
func (inv Inventory) Purgeable() []string {
	var names []string
	for _, a := range inv.EKSAddons {
		if a.Purge {
			names = append(names, a.Name)
		}
	}
	return names
}

// InTheWayOf reports whether a unit's EKS add-on will meet objects of ours: those of its chart, or the CRDs that this left.
func (inv Inventory) InTheWayOf(u *render.Unit) bool {
	for name, crd := range inv.CRDs {
		_, group, _ := strings.Cut(name, ".")
		if inv.Labelled(crd) && slices.Contains(u.Part.Provides, group) {
			return true
		}
	}
	return inv.OwnsRelease(inv.HistoryOf(u))
}
