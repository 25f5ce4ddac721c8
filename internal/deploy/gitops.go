package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/check"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/plan"
)

// delivery is what a blueprint gives its GitOps engine, with the findings that stand in the way of that.
type delivery struct {
	*gitops.Delivery
	refusals diag.Findings
}

// planDelivery works out the engine's part of a rendered blueprint, and puts its steps into the order.
func (s *Session) planDelivery(ctx context.Context, d *desired) {
	g := d.blueprint.GitOps
	if g.Engine == "" {
		return
	}
	built, refusals := gitops.Build(ctx, d.blueprint, d.result, s.secrets, s.renderer.Store.CAs)
	if len(built.Items) == 0 && !resolve.HasHub(g) {
		d.problems = append(d.problems, refusals...)
		return
	}
	if s.Secrets() {
		marks := map[string]string{}
		for name := range s.base.Secrets {
			marks[name] = gitops.SecretMark(name)
		}
		// The same blueprint has just been expanded and resolved, and its findings are known.
		b, _ := s.source.Expand(ctx, d.facts.forBlueprint(marks))
		marked, _ := s.resolve(b, d.facts)
		exposed := built.CheckSecrets(marked)
		if len(exposed) == 0 {
			// A secret that is there by reference would be found twice.
			exposed = built.CheckFiles()
		}
		refusals = append(refusals, exposed...)
	}
	d.delivery = &delivery{built, refusals}
	d.result.Order, d.result.Namespaces = built.Order, append(d.result.Namespaces, built.Namespaces...)
}

// delivers reports whether the engine installs a unit.
func (d *desired) delivers(u *render.Unit) bool {
	return d.delivery != nil && d.delivery.Item(render.AddonStep(u.Key)) != nil
}

// checkDelivery returns what stands in the engine's way. An engine that is not ours to install must be there already.
func (s *Session) checkDelivery(ctx context.Context, v *view, d *desired) diag.Findings {
	if d.delivery == nil {
		return nil
	}
	g, findings := d.blueprint.GitOps, slices.Concat(d.delivery.refusals, d.repeatedKeys())
	if d.delivery.Installer != nil || v.cluster == nil && (v.aws == nil || !resolve.HasHub(g)) {
		return findings
	}
	at, home := d.blueprint.Position("gitops", "engine"), &site{client: v.cluster}
	if resolve.HasHub(g) {
		at, home = d.blueprint.Position("gitops", "hub"), s.reachHub(ctx, s.hub())
	}
	switch {
	case home.err != nil:
		return append(findings, diag.Errorf(diag.GitOpsUnsupported, at, "%v", home.err).WithFix("bring the hub up first, or correct gitops.hub"))
	case home.serves(g.Engine):
		findings = append(findings, d.delivery.CheckSettings(func(ref kube.Ref) gitops.Object {
			// A caller who may not read them can still hand over Applications.
			settings, _ := home.client.Get(ctx, ref)
			return settings
		})...)
	case !home.simulated(ctx):
		findings = slices.DeleteFunc(findings, func(f diag.Finding) bool { return f.Code == diag.MissingCRD })
		findings = append(findings, diag.Errorf(diag.MissingCRD, at, "%s does not have %s", home, gitops.Title(g.Engine)).
			WithFix("add %s to the addons of that cluster's blueprint", gitops.Addon(g.Engine)))
	}
	return findings
}

// hubRoleKey names the role that a hub's Argo CD assumes. No add-on can have this key.
const hubRoleKey = "gitops/hub/argocd"

func hubRoles(b *blueprint.Blueprint) []cloud.Role {
	if b.GitOps.Hub.Role == "" {
		return nil
	}
	return []cloud.Role{{Key: hubRoleKey, TrustedPrincipal: b.GitOps.Hub.Role, Admin: true, Position: b.Position("gitops", "hub", "role")}}
}

// addEngineSteps ties the engine's steps to those of AWS and to the removals.
func (w *work) addEngineSteps() {
	if d := w.delivery; d != nil {
		w.need(w.graph.Step(gitops.StepSetup), cloud.RoleStep(hubRoleKey), "the hub assumes it")
		for _, item := range d.Items {
			step := w.graph.Step(item.Step)
			if w.live == nil {
				step.Reason = gitops.Title(d.Engine) + " installs it"
			}
			w.need(step, cloud.StepNodes, "its pods need nodes")
			// The engine starts on all of a repository's items by itself.
			for _, id := range step.Needs {
				if d.Root != nil && d.Order.Step(id) == nil {
					w.graph.Prefer(gitops.StepRoot, id, "the repository's "+item.Name+" needs it")
				}
			}
		}
	}
	if w.live == nil || w.engine == nil {
		return
	}
	e := w.engine
	w.notes, e.noted = append(w.notes, e.notes...), true
	if cleanup := e.cleanup(e.unwanted(), "the engine no longer needs these"); cleanup != nil {
		w.graph.Add(cleanup)
		w.need(cleanup, cloud.StepAPI, "it writes to the cluster")
		w.need(cleanup, gitops.StepSetup, "what replaces them comes first")
	}
	e.order(w)
	for _, h := range e.sorted() {
		if step := w.graph.Step(h.doneBy); step != nil && step.Action != plan.None && w.graph.Step(gitops.StepRoot) != nil {
			w.graph.Prefer(h.doneBy, gitops.StepRoot, "the repository must no longer hold it")
		}
	}
}

// Delivery returns what the blueprint gives its engine, or the findings that refuse that. Of the other checks it runs only those that a commit would pass by.
func (s *Session) Delivery(ctx context.Context) (*gitops.Delivery, diag.Findings, []string, error) {
	v, err := s.glance(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	if v.delivery == nil {
		return nil, nil, nil, errors.Join(s.report(v).Err(), diag.Findings{
			diag.Errorf(diag.InvalidBlueprint, s.base.Position("gitops"), "the blueprint gives a GitOps engine nothing to install").
				WithFix("set gitops.engine, and gitops.manageAddons or gitops.applications"),
		})
	}
	standIns := map[string]string{}
	for fact, value := range map[string]string{"account": StandInAccount, "vpcId": StandInVPC, "server": StandInServer} {
		if v.facts.forCatalog(v.blueprint)[fact] == value {
			standIns[value] = fact
		}
	}
	v.findings = slices.Concat(v.findings, v.delivery.refusals, v.delivery.CheckStandIns(standIns), check.BeforeCommit(ctx, s.checkInput(ctx, v, v.desired)))
	findings := s.report(v)
	return v.delivery.Delivery, findings, v.notes, findings.Err()
}
