package delivery

import (
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// item decides the step that has the engine install an add-on or a workload.
func (d decider) item(step *cluster.Step, item *gitops.Item) {
	found, engine := d.Items[item.Step], d.state.Delivery.Engine.String()
	op := syncApp{Limit: cluster.DefaultLimit, change: change{item, d.app(item.Step)}, Receipt: receiptFor(d.state, item)}
	op.Receipt.Borrowed = slices.Clone(op.Was.Receipt.Borrowed)
	d.list(step, found.Objects, item.Position, item.Addon())
	step.Changes = append(step.Changes, removed(without(op.Was.Objects, in(d.Home, item.Objects...)))...)
	if item.Unit != nil {
		op.Limit = graph.Limit(item.Unit.Timeout)
		d.takeRelease(step, &op, found)
		compareGenerated(step, &op)
	}
	live := d.live(item.Main())
	state := gitops.StateOf(live)
	switch {
	case step.Action != plan.None:
	case op.FromHelm:
		step.Set(plan.Update, engine+" takes it over from Helm")
	case !op.Was.exists():
		step.Set(plan.Create, engine+" installs it")
	case op.Was.Receipt.Digest == "":
		step.Set(plan.Update, "the last run did not see it through")
	case op.outdated():
		step.Set(plan.Update, "its chart, values or source changed")
	case len(step.Changes) > 0 || live != nil && d.givenOther(item):
		step.Set(plan.Update, "drift: "+engine+" was given something else")
	case !item.Manual && (gitops.Suspended(live) || state.Failed):
		step.Set(plan.Update, state.Reason)
	}
	op.Until = d.until(op)
	if step.Action != plan.None {
		step.Ops = []graph.Op{op}
		d.describeSync(step, op, found)
	}
	if u := item.Unit; u != nil && u.Chart != nil && !op.outdated() {
		step.Version = u.Input.Chart.Metadata.Version
	}
	if d.Presence != Running {
		step.Trouble = "not installed, since no container runs and so " + engine + " does not"
		return
	}
	if !item.Manual && op.Was.exists() {
		step.Trouble = state.Reason
	}
	if step.Action == plan.None && step.Trouble != "" {
		step.Ops = []graph.Op{waitForApp{op.Limit, item, op.Until}}
	}
	if item.Unit != nil {
		step.EnsureRole(d.state, item.Unit, found.WithoutRole)
	}
}

// describeSync adds to a step what the engine will then do in the cluster, and what its approval rests on.
func (d decider) describeSync(step *cluster.Step, op syncApp, found *Item) {
	step.Basis.Resumes = op.Was.exists() && op.Was.Receipt.Digest == ""
	for _, revision := range op.Was.Receipt.Revisions {
		step.Basis.Revision = revision.Number
	}
	for _, edit := range found.Edits {
		step.Apply(edit)
	}
	if op.Unit != nil {
		step.RunHooks(op.Unit.Hooks, hookEvents(d.state.Delivery.Engine, step.Action)...)
	}
}

// hookEvents returns the events whose hooks an engine runs for a step. Argo CD cannot tell an install from an upgrade.
func hookEvents(engine gitops.Engine, action plan.Action) []helmrelease.HookEvent {
	install := []helmrelease.HookEvent{helmrelease.HookPreInstall, helmrelease.HookPostInstall}
	upgrade := []helmrelease.HookEvent{helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade}
	switch {
	case !engine.Traits().UsesHelm:
		return slices.Concat(install, upgrade)
	case action == plan.Create:
		return install
	}
	return upgrade
}

func (d decider) until(op syncApp) Until {
	switch {
	case op.Manual:
	case !d.state.SkipsWait(op.Unit) || op.Unit != nil && op.Unit.Serves:
		return Ready
	case d.state.Delivery.Order.Needed(op.Step) || op.FromHelm || len(op.Checksums)+len(op.dropped()) > 0:
		return Applied
	}
	return Given
}

// takeRelease decides whether the engine may have an add-on's release and objects.
func (d decider) takeRelease(step *cluster.Step, op *syncApp, found *Item) {
	u, engine := op.Unit, d.state.Delivery.Engine
	if op.switchesFrom(engine) {
		step.Findings = append(step.Findings, u.Errorf(diag.GitOpsUnsupported, "it is %s's, and cannot pass straight to %s", op.Was.engine(), engine).
			WithFix("run up with manageAddons: false first"))
		return
	}
	standing, reason := d.Cluster.Classify(u, found.Earlier.Last())
	op.FromHelm = standing != cluster.Absent
	step.Findings = append(step.Findings, standing.Refusal(u, reason, d.state.Adopt)...)
	if found.Live == nil {
		return
	}
	if standing == cluster.Foreign {
		step.Set(plan.Adopt, reason)
	}
	d.checkDataSafety(step, op.change, found)
	step.Prune(found.Pruned)
	step.Prune(found.Stale)
	d.borrow(step, op)
	for _, o := range op.fresh(found.Earlier) {
		if live := found.Live[o.ID()]; live == nil {
			step.Add(o)
		} else if !op.Was.owns(live) {
			d.Cluster.Take(step, u, o, live, false, d.state.Adopt)
		}
	}
	if step.Action == plan.Adopt && standing == cluster.Absent {
		step.Reason = "some of its objects were made by another tool"
		op.FromHelm = true
	}
}

// checkDataSafety refuses the changes on which an engine would lose data or its passwords, whatever the annotations say.
func (d decider) checkDataSafety(step *cluster.Step, c change, found *Item) {
	u := c.Unit
	for _, o := range c.scaled() {
		if kube.ShedsClaims(o.Data, found.Live[o.ID()]) {
			step.Report(o, u.Errorf(diag.GitOpsUnsupported, "%s would scale %s down, and its policy whenScaled: Delete would delete claims", d.state.Delivery.Engine, o.Ref).
				WithFix("set that policy to Retain, or list %s under gitops.direct", u.Key))
		}
	}
	for _, o := range u.Objects {
		if keys := found.Regenerated[o.Ref]; len(keys) > 0 {
			step.Report(o, u.Errorf(diag.GitOpsUnsupported, "Flux would generate %s of %s anew", strings.Join(keys, " and "), o.Ref).
				WithFix("use the chart's option for an existing Secret, list %s under gitops.direct, or accept new values with waive: [%s]", u.Key, diag.GitOpsUnsupported))
		}
	}
	if live := d.live(c.Main()); d.unguarded(c.Item) && gitops.Reinstalls(live, c.Main()) {
		step.Findings = append(step.Findings, u.Errorf(diag.GitOpsUnsupported, "Flux would uninstall the release %s, whose claims and CRDs are not yet marked to be kept", gitops.ReleaseOf(live)).
			WithFix("run up once with the old namespace, release and chart, and change them after that"))
	}
}

// borrow notes the CRDs of a crds/ folder that are someone else's, so that no deletion of data ever takes them.
func (d decider) borrow(step *cluster.Step, op *syncApp) {
	for _, o := range op.Unit.CRDs {
		live := d.Cluster.CRDs[o.Name]
		if live == nil || d.Cluster.Labelled(live) || kube.OwnerOf(live) == "" && d.state.Adopt || o.In(op.Was.refs()) {
			continue
		}
		op.Receipt.Borrowed = append(op.Receipt.Borrowed, o.Ref)
		step.Report(o, op.Unit.Warningf(diag.GitOpsDiffers, "%s is not this add-on's, and %s replaces it with the chart's", o.Ref, d.state.Delivery.Engine).
			WithFix("to leave it as it is, list %s under gitops.direct", op.Unit.Key))
	}
}

// placeholders numbers the way in which a render stands in for random values. Receipts of format 1 have none.
const placeholders = 2

// compareGenerated finds the changes that Argo CD would drop, because it is told to ignore the field that holds them.
// A checksum on a pod is then renewed by Slipway, and anything else gets a warning.
func compareGenerated(step *cluster.Step, op *syncApp) {
	op.Receipt.Generated, op.Receipt.Placeholders = map[string]string{}, placeholders
	// Digests of other placeholders all differ, and say nothing while the engine is given what it has.
	incomparable := op.Was.Receipt.Placeholders != placeholders && !op.outdated()
	for _, field := range op.Generated {
		key := field.Object.ID() + gitops.Pointer(field.Path)
		was := op.Was.Receipt.Generated[key]
		op.Receipt.Generated[key] = field.Inputs
		switch {
		case was == "" || was == field.Inputs || incomparable:
		case field.Object.Group() == "apps" && len(field.Path) == 5 && slices.Equal(field.Path[:4], []string{"spec", "template", "metadata", "annotations"}):
			op.Checksums = append(op.Checksums, field)
			step.Changes = append(step.Changes, plan.Change{Object: field.Object.String(), Field: "pods", From: "with the old " + field.Path[4], To: "restarted"})
			step.Restart(field.Object.Ref, "for its new "+field.Path[4])
		default:
			step.Report(field.Object, op.Unit.Warningf(diag.GitOpsDiffers, "%s of %s has a generated part, so Argo CD leaves it as it is and this change does not reach it", strings.Join(field.Path, "."), field.Object.Ref).
				WithFix("set the generated value under values, list %s under gitops.direct, or delete the object to have it made anew", op.Unit.Key))
		}
	}
}
