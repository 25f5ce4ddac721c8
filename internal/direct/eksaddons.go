package direct

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// ObserveEKSAddons adds to the inventory the owner's EKS add-ons that a state does not have.
func ObserveEKSAddons(ctx context.Context, c *cluster.Client, state *desired.State, installed []cloud.InstalledAddon) error {
	for _, a := range installed {
		wanted := slices.ContainsFunc(state.Result.Units, func(u *render.Unit) bool { return u.EKS != nil && u.EKS.Name == a.Name })
		if wanted || a.Owner != state.Base.Owner || state.Unmanaged(a.Addon) {
			continue
		}
		leaving := cluster.EKSAddon{InstalledAddon: a}
		if !a.Stays {
			if err := findObjects(ctx, c, &leaving, installed); err != nil {
				return fmt.Errorf("the EKS add-on %s: %w", a.Name, err)
			}
		}
		c.EKSAddons = append(c.EKSAddons, leaving)
	}
	for _, u := range state.Result.Units {
		if err := findInherited(ctx, c, u); err != nil {
			return fmt.Errorf("%s: %w", u.Key, err)
		}
	}
	return nil
}

// findInherited notes the objects of leaving add-ons that a unit renders too.
func findInherited(ctx context.Context, c *cluster.Client, u *render.Unit) error {
	candidates := slices.DeleteFunc(u.All(), func(o *chart.Object) bool {
		return !slices.ContainsFunc(c.EKSAddons, func(a cluster.EKSAddon) bool { return a.Addon == u.Addon || o.In(a.Objects) })
	})
	objects, err := kube.Each(ctx, candidates, c.Get)
	holder, _ := c.HolderOf(u)
	for _, live := range objects {
		if a := c.Predecessor(u, live); a != nil && !holder.Owns(live) {
			a.Heirs = append(a.Heirs, u.Key)
			a.Objects = kube.Union(a.Objects, []kube.Ref{kube.RefOf(live)})
		}
	}
	return err
}

// remade reports whether a live object goes with an EKS add-on before a unit is installed. A chart's selectors
// are seldom EKS's, so only data and what the cluster cannot do without are taken over in place.
func remade(inv cluster.Inventory, u *render.Unit, live map[string]any) bool {
	a := inv.Predecessor(u, live)
	return a != nil && !a.Stays && !kube.RefOf(live).IsData() && release.Of(live) == ""
}

// leftByEKS asks for the objects that EKS leaves of an add-on to go, but for its data and what a release has taken.
func leftByEKS(a cluster.EKSAddon) kube.Deletion {
	isData := func(live map[string]any) bool { return kube.RefOf(live).IsData() }
	return kube.Deletion{Refs: a.Objects, Spare: isData, Belongs: func(live map[string]any) bool {
		return cluster.Blank(live) || cluster.ByEKS(live) && (isData(live) || release.Of(live) == "")
	}}
}

func reviewEKSObjects(ctx context.Context, c *cluster.Client) (map[string]cluster.Review, error) {
	reviews := map[string]cluster.Review{}
	for _, a := range c.EKSAddons {
		if a.Stays || a.Purge {
			continue
		}
		review, err := c.ReviewRemoval(ctx, leftByEKS(a), nil)
		if err != nil {
			return nil, err
		}
		reviews[a.Name] = review
	}
	return reviews, nil
}

// deletedBy returns the leaving add-ons that AWS's steps delete. One that another owner relies on is not among them.
func deletedBy(g *graph.Graph, addons []cluster.EKSAddon) []cluster.EKSAddon {
	return slices.DeleteFunc(slices.Clone(addons), func(a cluster.EKSAddon) bool {
		step := g.Step(cloud.AddonRemovalStep(a.Name))
		return step == nil || step.Action != plan.Delete
	})
}

// eksRemovals decides the removals of the objects that EKS will leave, of those add-ons that AWS's steps delete.
func (d decider) eksRemovals(g *graph.Graph) []cluster.Removal {
	var removals []cluster.Removal
	for _, a := range deletedBy(g, d.EKSAddons) {
		review, leaves := d.EKSObjects[a.Name]
		if !leaves {
			continue
		}
		r := cluster.NewRemoval(graph.Objects.ID(a.Name), d.state, cluster.Leaving{Note: release.Note{Addon: a.Addon}})
		r.Reason = "EKS would delete the add-on's data too, so Slipway deletes the rest"
		r.Prune(review)
		r.Kept = append(r.Kept, cluster.Names(a.Unsure)...)
		r.Ops = []graph.Op{deleteObjects{cluster.DefaultLimit, leftByEKS(a)}}
		removals = append(removals, r)
	}
	return removals
}

// orderHeirs has what takes an EKS add-on's place wait until that has gone.
func (d decider) orderHeirs(g *graph.Graph) {
	for _, a := range d.EKSAddons {
		removal := cloud.AddonRemovalStep(a.Name)
		g.Require(removal, graph.Objects.ID(a.Name), "only the add-on tells a later run to look for its objects")
		for _, key := range a.Heirs {
			g.Require(graph.CRDs.ID(key), removal, "the EKS add-on makes way")
			g.Require(graph.Addon.ID(key), removal, "the EKS add-on makes way")
		}
	}
}

// eksPods finds the workloads of an EKS add-on that lack their role.
func (o *observer) eksPods(ctx context.Context, u *render.Unit) (*Unit, error) {
	// One that the blueprint only implies may be someone else's.
	if _, listed := o.state.Blueprint.Addons[u.Addon]; !listed && !o.state.Blueprint.Cluster.Managed() {
		return &Unit{}, nil
	}
	workloads, err := o.WithoutRole(ctx, u)
	if err != nil || len(workloads) == 0 || !u.Identity.IRSA {
		return &Unit{WithoutRole: workloads}, err
	}
	account, err := o.Kube.Metadata(ctx, kube.Core("ServiceAccount", u.Identity.Namespace, u.Identity.ServiceAccount))
	return &Unit{WithoutRole: workloads, Annotated: kube.Text(account, "metadata", "annotations", resolve.RoleAnnotation) == u.Identity.ARN}, err
}

// RestartEKSPods adds to a graph the restart of the EKS add-ons' pods that lack their role, since AWS's steps know nothing of pods.
func RestartEKSPods(g *graph.Graph, state *desired.State, s *Snapshot, installed []cloud.InstalledAddon) {
	for _, u := range state.Result.Units {
		if u.EKS == nil || len(s.Units[u.Key].WithoutRole) == 0 {
			continue
		}
		// With IRSA it is EKS that chooses which service account to annotate, and the blueprint's may not be that one.
		bound := slices.ContainsFunc(installed, func(a cloud.InstalledAddon) bool { return a.Name == u.EKS.Name && a.Role == u.Identity.ARN })
		action := g.Step(u.Step()).Action
		binds := action == plan.Create || action != plan.None && !bound
		if u.Identity.IRSA && !binds && !s.Units[u.Key].Annotated {
			continue
		}
		step := cluster.UpToDate(graph.Pods.ID(u.Key))
		step.Addon = u.Addon
		step.EnsureRole(state, u, s.Units[u.Key].WithoutRole)
		g.Add(&step.Step)
		g.Require(step.ID, u.Step(), "it annotates the service account")
		g.Require(step.ID, cloud.IdentityStep(u.Key), "pods get their role only when they start")
		cluster.DrainAfter(g, &step.Step)
	}
}
