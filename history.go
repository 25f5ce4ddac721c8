package slipway

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/session"
)

// Revision is one install, upgrade or rollback of an add-on or a team.
type Revision struct {
	// Key is the add-on's name, or "addon/component" for one of its parts.
	Addon    string    `json:"addon"`
	Key      string    `json:"key"`
	Revision int       `json:"revision"`
	Time     time.Time `json:"time,omitzero"`
	// Status is in Helm's words, such as "deployed", "superseded", "failed" or "pending-upgrade".
	Status string `json:"status"`
	// Version is the chart's, or that of an EKS add-on.
	Version string `json:"version"`
	// Via is what installed it: "helm" for Slipway's own releases, "argocd", "flux" or "eks".
	Via string `json:"via"`
	// Caller is an AWS ARN, or the API server's name for the user of a kubeContext.
	// Commit is that of the blueprint's repository. Both are empty where they were not recorded.
	Caller string `json:"caller"`
	Commit string `json:"commit"`
	// Dirty is set if the work tree differed from the commit.
	Dirty bool `json:"dirty"`
}

// RevisionList is the result of [History].
type RevisionList struct {
	// Revisions are sorted by key, and then oldest first.
	Revisions []Revision `json:"revisions"`
	// Notes say what could not be read.
	Notes []string `json:"notes,omitempty"`
}

// History returns the revisions of the owner's add-ons and teams, or of those in Only.
// It never writes, and needs neither charts nor secrets.
func History(ctx context.Context, b *blueprint.Blueprint, o Options) (*RevisionList, error) {
	return inBare(ctx, b, o, func(ctx context.Context, s *session.Session) (*RevisionList, error) {
		revisions, notes, err := inspect.History(ctx, s, slices.Collect(maps.Keys(b.Addons)))
		if err != nil {
			return nil, err
		}
		list := &RevisionList{Notes: notes}
		for _, r := range revisions {
			list.Revisions = append(list.Revisions, Revision{
				Addon: r.Addon, Key: r.Key, Revision: r.Number, Time: r.Time.UTC().Truncate(time.Second), Status: string(r.Status),
				Version: r.Version, Via: r.Via, Caller: r.Caller, Commit: r.Commit, Dirty: r.Dirty,
			})
		}
		return list, nil
	})
}
