package cluster

import (
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// Standing is where a release stands against the blueprint.
type Standing int

// The standings.
const (
	Absent Standing = iota
	// Theirs belongs to a blueprint with another owner.
	Theirs
	// Foreign was installed by another tool, or is in the middle of that tool's work.
	Foreign
	// Outdated needs a new revision.
	Outdated
	// Current has the right revision, though its objects may have drifted.
	Current
)

// ChartChanged is the reason for a release that is outdated in the usual way.
const ChartChanged = "the chart or its values changed"

// Classify names the standing of a unit's release, and the reason. last is its newest record.
func (inv Inventory) Classify(u *render.Unit, last *release.Record) (Standing, string) {
	h := inv.HistoryOf(u)
	revision := h.Last()
	switch {
	case last == nil || revision.Status == common.StatusUninstalled:
		return Absent, "not installed"
	case revision.Owner == "" && revision.Status.IsPending():
		return Foreign, fmt.Sprintf("another tool left the release %s %s, and may still be running", h, revision.Status)
	case revision.Owner == "":
		return Foreign, fmt.Sprintf("the release %s was installed by another tool", h)
	case revision.Owner != inv.Owner:
		return Theirs, fmt.Sprintf("the release %s belongs to the blueprint with the owner %q", h, revision.Owner)
	case revision.Status.IsPending() && !last.Ours():
		return Foreign, fmt.Sprintf("another tool left revision %d of %s %s, and may still be running", revision.Number, h, revision.Status)
	case revision.Status.IsPending() || revision.Status == common.StatusUninstalling:
		return Outdated, fmt.Sprintf("an interrupted run left revision %d %s", revision.Number, revision.Status)
	case revision.Status != common.StatusDeployed:
		return Outdated, fmt.Sprintf("revision %d is %s", revision.Number, revision.Status)
	case last.Note != nil && last.Note.Digest == u.Digest:
		return Current, "up to date"
	case !last.Ours():
		return Outdated, fmt.Sprintf("drift: revision %d was made outside Slipway (%s)", revision.Number, last.Info.Description)
	}
	return Outdated, ChartChanged
}

// Refusal returns the finding for a release that is not free to take, or none.
func (s Standing) Refusal(u *render.Unit, reason string, adopt bool) diag.Findings {
	refusal := u.Errorf(diag.NotOwned, "%s", reason)
	switch {
	case s == Theirs:
		return diag.Findings{refusal.WithFix("give this add-on another release or namespace, or remove it from one of the blueprints")}
	case s == Foreign && !adopt:
		return diag.Findings{refusal.WithFix("once that tool has stopped managing it, run up --adopt")}
	}
	return nil
}

// Take decides whether a unit's step may have an object that exists. recorded says that its own records list the object.
func (inv Inventory) Take(step *Step, u *render.Unit, o *chart.Object, live map[string]any, recorded, adopt bool) {
	from, owner := release.Of(live), kube.OwnerOf(live)
	if h := inv.Histories[from]; len(h.Revisions) > 0 {
		owner = h.Last().Owner
	}
	own, _ := inv.HolderOf(u)
	engines := slices.ContainsFunc(inv.Holders, func(h Holder) bool { return h.Owns(live) && kube.RefOf(live).In(h.Objects) })
	refuse := func(whose, fix string) {
		step.Report(o, u.Errorf(diag.NotOwned, "%s exists, and %s", o.Ref, whose).WithFix("%s", fix))
	}
	const adoptOrDelete = "run up --adopt to take it over, or delete it"
	switch {
	case from == u.ReleaseName() || from == "" && (recorded || own.Owns(live)):
	case owner == inv.Owner || engines || owner == "" && inv.Predecessor(u, live) != nil:
		step.Takes[o.ID()] = from
	case owner != "":
		refuse(fmt.Sprintf("it belongs to the blueprint with the owner %q", owner), "remove it from one of the blueprints")
	case adopt:
		step.Action = plan.Adopt
		step.Takes[o.ID()] = from
	case from != "":
		refuse("it belongs to the Helm release "+from, adoptOrDelete)
	default:
		refuse("nothing says that it is ours", adoptOrDelete)
	}
}
