package deploy

import (
	"fmt"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/internal/release"
)

// state is where a release stands against the blueprint.
type state int

const (
	absent state = iota
	// theirs belongs to a blueprint with another owner.
	theirs
	// foreign was installed by another tool, or is in the middle of that tool's work.
	foreign
	// outdated needs a new revision.
	outdated
	// current has the right revision, though its objects may have drifted.
	current
)

const chartChanged = "the chart or its values changed"

// classify names a release's state and the reason. last is its newest record, and digest that of the wanted render.
func classify(h release.History, last *release.Record, owner, digest string) (state, string) {
	revision := h.Last()
	switch {
	case last == nil || revision.Status == common.StatusUninstalled:
		return absent, "not installed"
	case revision.Owner == "" && revision.Status.IsPending():
		return foreign, fmt.Sprintf("another tool left the release %s %s, and may still be running", h, revision.Status)
	case revision.Owner == "":
		return foreign, fmt.Sprintf("the release %s was installed by another tool", h)
	case revision.Owner != owner:
		return theirs, fmt.Sprintf("the release %s belongs to the blueprint with the owner %q", h, revision.Owner)
	case revision.Status.IsPending() && !last.Ours():
		return foreign, fmt.Sprintf("another tool left revision %d of %s %s, and may still be running", revision.Number, h, revision.Status)
	case revision.Status.IsPending() || revision.Status == common.StatusUninstalling:
		return outdated, fmt.Sprintf("an interrupted run left revision %d %s", revision.Number, revision.Status)
	case revision.Status != common.StatusDeployed:
		return outdated, fmt.Sprintf("revision %d is %s", revision.Number, revision.Status)
	case last.Note != nil && last.Note.Digest == digest:
		return current, "up to date"
	case !last.Ours():
		return outdated, fmt.Sprintf("drift: revision %d was made outside Slipway (%s)", revision.Number, last.Info.Description)
	}
	return outdated, chartChanged
}
