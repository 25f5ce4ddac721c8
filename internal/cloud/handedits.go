package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

// tagKeptEdits lists the marks of the hand edits that an update was to overwrite and did not. Another update would not either.
const tagKeptEdits = tagPrefix + "kept-edits"

// HandEdits are the edits of an add-on's objects that an update overwrites.
type HandEdits struct {
	Changes []plan.Change
	Effects []string
	// Remaining reads the objects again, and returns the EditMark of each such edit.
	Remaining func(context.Context) ([]string, error)
}

// EditMark returns a short hash of what tells an edit from others.
func EditMark(parts ...string) string { return digest(keyHashLength, parts...) }

// RunningAddon is an add-on whose objects EKS has applied.
type RunningAddon struct {
	InstalledAddon
	Created time.Time
	// KeptEdits are the marks of the edits that EKS has been seen to leave.
	KeptEdits []string
}

// RunningAddon returns a wanted add-on as it runs, if it does and up may update it.
func (s *State) RunningAddon(a Addon, adopt bool) (RunningAddon, bool) {
	installed := s.InstalledAddons()
	i := slices.IndexFunc(installed, func(other InstalledAddon) bool { return other.Name == a.Name })
	if i < 0 {
		return RunningAddon{}, false
	}
	l := byID(s.children.addons, a.Name)
	ours := s.owns(l.tags) || adopt && !a.Implied && l.tags[tagOwner] == ""
	unapplied := []ekstypes.AddonStatus{ekstypes.AddonStatusCreating, ekstypes.AddonStatusCreateFailed, ekstypes.AddonStatusDeleteFailed}
	running := RunningAddon{InstalledAddon: installed[i], Created: deref(l.v.CreatedAt)}
	for mark := range slices.Chunk([]byte(l.tags[tagKeptEdits]), keyHashLength) {
		running.KeptEdits = append(running.KeptEdits, string(mark))
	}
	return running, ours && !slices.Contains(unapplied, l.v.Status)
}

// compareAddonAndObjects is compareAddon with the hand edits. Any update overwrites them, so there is one even if nothing else differs.
func (p *planner) compareAddonAndObjects(l *live[ekstypes.Addon], a Addon, role string) ([]edit, error) {
	edits, err := p.compareAddon(l, a, role)
	if err != nil || len(a.HandEdits.Changes) == 0 {
		return edits, err
	}
	mend := a.HandEdits.markKept(&l.object)
	// A tag is set without an update.
	if !slices.ContainsFunc(edits, func(e edit) bool { return !touches(e.changes, "tags") }) {
		same := eks.UpdateAddonInput{AddonVersion: l.v.AddonVersion, ConfigurationValues: l.v.ConfigurationValues, ServiceAccountRoleArn: l.v.ServiceAccountRoleArn}
		mend = inTurn(func(ctx context.Context, report report) error { return p.updateAddon(ctx, report, a.Name, same) }, mend)
	}
	return editIf(edits, a.HandEdits.Changes, mend), nil
}

// markKept records the edits that have outlasted the update, so that no later plan promises to undo them.
func (h HandEdits) markKept(addon *object) task {
	return func(ctx context.Context, report report) error {
		marks, err := h.Remaining(ctx)
		if err != nil {
			return fmt.Errorf("read the objects of %s after its update: %w", addon, err)
		}
		switch kept := tagValue(strings.Join(sortedSet(marks), "")); kept {
		case addon.tags[tagKeptEdits]:
			return nil
		case "":
			return addon.untag([]string{tagKeptEdits})(ctx, report)
		default:
			return addon.tag(tags{tagKeptEdits: kept})(ctx, report)
		}
	}
}

// describe words the hand edits' part in an add-on's step.
func (h HandEdits) describe(step *graph.Step) {
	if len(h.Changes) == 0 || step.Action == plan.None {
		return
	}
	step.Effects = append(step.Effects, h.Effects...)
	if step.Action == plan.Update && len(step.Changes) == len(h.Changes) {
		step.Reason = "drift: its objects were edited by hand"
	} else {
		step.Reason += ", and the update overwrites edits made by hand"
	}
}
