package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/session"
)

// Client reaches the clusters in which engines have a blueprint's objects.
type Client struct {
	// Inventory is what they had when the plan was made.
	Inventory
	session *session.Session
	cluster *cluster.Client
	// sites has a client for each of Hubs that answers.
	sites map[connect.Hub]*kube.Client
}

func hubOf(b *blueprint.Blueprint) connect.Hub {
	g := b.GitOps
	switch {
	case g.Hub.Cluster != "":
		return connect.Hub{Cluster: g.Hub.Cluster, Region: cmp.Or(g.Hub.Region, b.Cluster.Region), Namespace: gitops.Namespace(g)}
	case g.Hub.KubeContext != "":
		return connect.Hub{KubeContext: g.Hub.KubeContext, Namespace: gitops.Namespace(g)}
	}
	return connect.Hub{}
}

// Find takes the inventory of what a blueprint has given engines. If own is nil, it looks only in the hub.
func Find(ctx context.Context, s *session.Session, own *cluster.Client) (*Client, error) {
	b := s.Source.Base
	c := &Client{session: s, cluster: own, sites: map[connect.Hub]*kube.Client{}}
	var receipts []Receipt
	var err error
	if own != nil {
		c.sites[connect.Hub{}] = own.Kube
		receipts, err = readReceipts(ctx, own)
	}
	if err != nil || len(receipts) == 0 && b.GitOps.Engine == "" {
		return c, err
	}
	c.Hubs, c.Home = []connect.Hub{{}}, hubOf(b)
	c.Unreachable = c.reach(ctx, c.Home)
	for _, r := range receipts {
		if r.Step != gitops.SetupStep().String() {
			continue
		}
		c.Setups = append(c.Setups, r)
		if err := c.reach(ctx, r.Hub); err != nil {
			c.Notes = append(c.Notes, fmt.Sprintf("What is labelled %s in a former hub stays there, and loses its access: %v", gitops.Selector(b), err))
		}
	}
	for _, hub := range c.Hubs {
		if c.sites[hub] == nil {
			continue
		}
		objects, err := c.sites[hub].ListAll(ctx, kindsIn(hub), kube.Query{Labels: gitops.Selector(b)})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", hub, err)
		}
		c.Objects = append(c.Objects, in(hub, objects...)...)
	}
	c.Apps = appsOf(receipts, c.Objects)
	return c, nil
}

// reach connects to a hub, unless it has been tried.
func (c *Client) reach(ctx context.Context, hub connect.Hub) (err error) {
	if !slices.Contains(c.Hubs, hub) {
		c.Hubs = append(c.Hubs, hub)
		c.sites[hub], err = c.session.Connector.Hub(ctx, hub)
	}
	return err
}

// kindsIn returns the kinds that a blueprint may have given an engine in a cluster. A hub has only Argo CD's.
func kindsIn(hub connect.Hub) []kube.Ref {
	kinds := append(gitops.EngineNamed(blueprint.ArgoCD).Traits().Kinds, kube.Core("Secret", "", ""))
	if hub.Local() {
		return slices.Concat(kinds, gitops.EngineNamed(blueprint.Flux).Traits().Kinds, []kube.Ref{
			kube.Core("ConfigMap", "", ""), kube.Core("ServiceAccount", "", ""), {APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRoleBinding"},
		})
	}
	for i := range kinds {
		kinds[i].Namespace = hub.Namespace
	}
	return kinds
}

func (c *Client) get(ctx context.Context, o Object) (gitops.Object, error) {
	return c.sites[o.Hub].Get(ctx, o.ref())
}

// patch changes an object, unless the patch is nil or the object is gone.
func (c *Client) patch(ctx context.Context, o Object, patch gitops.Object, report graph.Report) error {
	if patch == nil {
		return nil
	}
	return kube.Retry(ctx, report, func() error {
		if _, err := c.sites[o.Hub].Patch(ctx, o.ref(), patch, kube.Write{Manager: kube.Manager, Quiet: true}); err != nil && !kube.Absent(err) {
			return fmt.Errorf("change %s: %w", o.ref(), err)
		}
		return nil
	})
}

// apply applies objects one after another.
func (c *Client) apply(ctx context.Context, objects []Object, dryRun bool, report graph.Report) error {
	for _, o := range objects {
		err := kube.Retry(ctx, report, func() error {
			_, err := c.sites[o.Hub].Apply(ctx, o.ref(), o.Data, kube.Write{Manager: kube.Manager, Quiet: true, DryRun: dryRun})
			return err
		})
		if err != nil {
			return fmt.Errorf("apply %s: %w", o, err)
		}
	}
	return nil
}

// suspend has engines leave objects alone. It does nothing to one that no engine acts on.
func (c *Client) suspend(ctx context.Context, objects []Object, report graph.Report) error {
	return kube.All(ctx, objects, func(ctx context.Context, o Object) error {
		engine := gitops.EngineOf(o.ref())
		if engine == nil {
			return nil
		}
		return c.patch(ctx, o, engine.Suspend(), report)
	})
}

// orphan deletes objects, and nothing that the engine installed from them. It does not need the engine to run.
func (c *Client) orphan(ctx context.Context, objects []Object, report graph.Report) error {
	return kube.All(ctx, objects, func(ctx context.Context, o Object) error {
		for _, ref := range gitops.Companions(o.Data) {
			if err := c.orphan(ctx, in(o.Hub, kube.Stub(ref, nil)), report); err != nil {
				return err
			}
		}
		deletion := kube.Deletion{Refs: []kube.Ref{o.ref()}, Belongs: func(live map[string]any) bool {
			return kube.UID(o.Data) == "" || kube.UID(o.Data) == kube.UID(live)
		}}
		// An engine that is still at work may put its finalizer back.
		return kube.Poll(ctx, func() (bool, error) {
			if err := c.suspend(ctx, []Object{o}, report); err != nil {
				return false, err
			}
			going, err := kube.Guard{Cluster: c.sites[o.Hub]}.Delete(ctx, deletion, report)
			if err != nil || len(going) == 0 {
				return true, err
			}
			left, err := c.sites[o.Hub].Metadata(ctx, o.ref())
			if left != nil {
				report(o.String() + " still exists")
			}
			return left == nil, err
		})
	})
}
