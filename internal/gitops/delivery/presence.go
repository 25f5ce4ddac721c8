package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/session"
)

// Presence says whether anything will act on what an engine is given.
type Presence int

// An Idle engine has pods that do not run. Of an Absent one the cluster does not even know the kinds.
const (
	Running Presence = iota
	Idle
	Absent
)

// errNoAnswer is an engine that will never answer, which is no failure.
var errNoAnswer = errors.New("no engine runs")

func (p Presence) note(home connect.Hub, engine gitops.Engine) string {
	objects := "Applications"
	if engine.Traits().UsesHelm {
		objects = "sources and releases"
	}
	if p == Absent {
		return fmt.Sprintf("No container runs in %s and it does not have %s, so its %s are not validated and its sync is not rehearsed.", home, engine, objects)
	}
	return fmt.Sprintf("No container runs in %s: the API server validates the %s, but %s's own sync is not rehearsed.", home, objects, engine)
}

// presence is Running unless the engine's pods do not run, and none has answered from outside the cluster.
func (c *Client) presence(ctx context.Context, d *gitops.Delivery) Presence {
	answered := func(live gitops.Object) bool {
		return len(kube.Items(live, "status", "conditions")) > 0 || kube.Field(live, "status", "sync") != nil
	}
	home, kind := c.sites[c.Home], d.Engine.Traits().Kinds[0]
	if slices.ContainsFunc(c.Objects, func(o Object) bool { return o.Hub == c.Home && answered(o.Data) }) || runsContainers(ctx, home) {
		return Running
	}
	all, err := home.List(ctx, kind, kube.Query{})
	switch {
	case err != nil || slices.ContainsFunc(all, answered):
		return Running
	case d.Installer == nil && !home.Serves(kind.GVK()):
		return Absent
	}
	return Idle
}

// runsContainers is false only if a cluster has nodes, and each says that it runs none.
func runsContainers(ctx context.Context, client *kube.Client) bool {
	nodes, err := client.List(ctx, kube.Core("Node", "", ""), kube.Query{MetadataOnly: true})
	return err != nil || len(nodes) == 0 || slices.ContainsFunc(nodes, func(node map[string]any) bool {
		return gitops.Annotation(node, "slipway.dev/runs-containers") != "false"
	})
}

// Check returns what stands in the way of a state's engine. One that is not ours to install must be there already.
func Check(ctx context.Context, s *session.Session, state *desired.State, clients connect.Clients) diag.Findings {
	d, hub := state.Delivery, hubOf(state.Base)
	if d == nil {
		return nil
	}
	findings := slices.Concat(state.Undeliverable, repeatedKeys(d))
	if d.Installer != nil || clients.Kube == nil && (clients.AWS == nil || hub.Local()) {
		return findings
	}
	at, home := state.Blueprint.Position("gitops", "engine"), clients.Kube
	var err error
	if !hub.Local() {
		at = state.Blueprint.Position("gitops", "hub")
		home, err = s.Connector.Hub(ctx, hub)
	}
	switch {
	case err != nil:
		return append(findings, diag.Errorf(diag.GitOpsUnsupported, at, "%v", err).WithFix("bring the hub up first, or correct gitops.hub"))
	case home.Serves(d.Engine.Traits().Kinds[0].GVK()):
		return append(findings, d.Engine.CheckSettings(d, func(ref kube.Ref) gitops.Object {
			// A caller who may not read them can still hand over Applications.
			settings, _ := home.Get(ctx, ref)
			return settings
		})...)
	case runsContainers(ctx, home):
		findings = slices.DeleteFunc(findings, func(f diag.Finding) bool { return f.Code == diag.MissingCRD })
		return append(findings, diag.Errorf(diag.MissingCRD, at, "%s does not have %s", hub, d.Engine).
			WithFix("add %s to the addons of that cluster's blueprint", d.Engine.Traits().Addon))
	}
	return findings
}

// repeatedKeys refuses to give an engine a list with one key twice. Slipway gets such a list past a server-side apply, and the engines do not.
func repeatedKeys(d *gitops.Delivery) diag.Findings {
	var findings diag.Findings
	for _, item := range d.Items {
		if item.Unit == nil {
			continue
		}
		for _, o := range item.Unit.All() {
			if key := kube.Repeated(o.Data); key != "" {
				f := item.Unit.Errorf(diag.InvalidObject, "%s has %s twice, which a GitOps engine's server-side apply refuses", o.Ref, key)
				findings = append(findings, cluster.About(o, f.WithFix("keep only one of the items, or list %s under gitops.direct", item.Unit.Key)))
			}
		}
	}
	return findings
}
