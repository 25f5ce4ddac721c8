package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/gitops/delivery"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/session"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// Revision is one revision of a component. Via names what installed it.
type Revision struct {
	release.Entry
	Addon, Key, Via string
}

// The ways of delivery, beside the GitOps engines.
const (
	viaHelm = "helm"
	viaEKS  = "eks"
)

// History returns the revisions of the owner's components, or of those in Only, with notes on what could not be read.
// declared are the blueprint's add-ons, which may have no revision yet.
func History(ctx context.Context, s *session.Session, declared []string) (all []Revision, notes []string, err error) {
	if s.Source.Offline {
		return nil, nil, errOffline
	}
	var clients connect.Clients
	if s.Connector.AWS != nil {
		clients.AWS, err = observeCluster(ctx, s)
		if err != nil {
			return nil, nil, err
		}
	}
	if err := s.Connector.Enter(ctx, &clients, s.Say); err != nil {
		return nil, nil, err
	}
	all, err = clusterRevisions(ctx, s, clients)
	if err != nil {
		return nil, nil, err
	}
	if clients.AWS != nil {
		managed, err := eksRevisions(ctx, clients.AWS, s.Source.Base.Owner)
		if errors.Is(err, cloud.ErrUpdatesDenied) {
			notes = append(notes, fmt.Sprintf(`EKS add-ons are left out, since %v. "slipway iam-policy" has both.`, err))
		} else if err != nil {
			return nil, nil, err
		}
		all = append(all, managed...)
	}
	slices.SortStableFunc(all, func(a, b Revision) int { return strings.Compare(a.Key, b.Key) })
	all, err = narrow(all, s.Source.Only, declared)
	return all, notes, err
}

// narrow keeps the revisions of some add-ons or components, or all if none is named.
func narrow(all []Revision, only, declared []string) ([]Revision, error) {
	known := slices.Clone(declared)
	for _, r := range all {
		known = append(known, r.Addon, r.Key)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	for _, name := range only {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("neither the blueprint nor the cluster has an add-on %q\n  fix: %s", name, suggest.Fix(name, known))
		}
	}
	return slices.DeleteFunc(all, func(r Revision) bool {
		return len(only) > 0 && !slices.Contains(only, r.Addon) && !slices.Contains(only, r.Key)
	}), nil
}

// clusterRevisions reads the records of the owner's releases, and of those that it has given an engine.
func clusterRevisions(ctx context.Context, s *session.Session, clients connect.Clients) ([]Revision, error) {
	c := cluster.NewClient(s.Source, clients.Kube, clients.Served.Kinds, s.Say)
	histories, err := c.Releases.Histories(ctx)
	if err != nil {
		return nil, err
	}
	c.Histories = histories
	engine, err := delivery.Find(ctx, s, c)
	if err != nil {
		return nil, err
	}
	apps := slices.DeleteFunc(engine.Apps, func(app delivery.App) bool { return app.ID.Kind != graph.Addon })
	own := c.Sorted(func(h release.History) bool {
		return c.OwnsRelease(h) && !slices.ContainsFunc(apps, func(app delivery.App) bool { return app.Receipt.Release == h.String() })
	})
	direct, err := kube.Each(ctx, own, func(ctx context.Context, h release.History) ([]Revision, error) {
		records, err := c.Releases.ReadAll(ctx, h)
		return releaseRevisions(h.Name, records), err
	})
	if err != nil {
		return nil, err
	}
	delivered, err := kube.Each(ctx, apps, func(ctx context.Context, app delivery.App) ([]Revision, error) {
		records, err := c.Releases.ReadAll(ctx, histories[app.Receipt.Release])
		return appRevisions(app, records), err
	})
	return slices.Concat(slices.Concat(direct...), slices.Concat(delivered...)), err
}

func revisionOf(key, via string, e release.Entry) Revision {
	addon, _, _ := strings.Cut(key, "/")
	return Revision{Entry: e, Addon: addon, Key: key, Via: via}
}

// releaseRevisions lists a release under the key in its newest note, or else under its name.
func releaseRevisions(name string, records []*release.Record) (revisions []Revision) {
	note := release.Note{Addon: name, Key: name}
	for _, record := range records {
		if record.Note != nil {
			note = *record.Note
		}
	}
	for _, record := range records {
		revisions = append(revisions, Revision{Entry: record.Entry(), Addon: note.Addon, Key: note.Key, Via: viaHelm})
	}
	return revisions
}

// appRevisions lists what an engine was given, after any revisions from before that.
// Flux's own records also show what a commit alone has caused, so they take the place of the receipt's log.
func appRevisions(app delivery.App, records []*release.Record) (revisions []Revision) {
	receipt, byEngine := app.Receipt, false
	for _, record := range records {
		e, via := record.Entry(), viaHelm
		if record.Note == nil && gitops.EngineNamed(receipt.Engine).Traits().UsesHelm {
			e.Author, via, byEngine = authorOf(e, receipt), receipt.Engine, true
		}
		revisions = append(revisions, revisionOf(app.ID.Key, via, e))
	}
	if byEngine {
		return revisions
	}
	for _, e := range receipt.Revisions {
		revisions = append(revisions, revisionOf(app.ID.Key, receipt.Engine, e))
	}
	return revisions
}

// authorOf finds the run that made an engine install a revision: the last to give it that version, shortly before.
func authorOf(installed release.Entry, receipt delivery.Receipt) release.Author {
	patience := time.Duration(receipt.Note.TimeoutSeconds) * time.Second
	// Flux adds a digest of the source to a chart's version.
	version, _, _ := strings.Cut(installed.Version, "+")
	for _, given := range slices.Backward(receipt.Revisions) {
		delay := installed.Time.Sub(given.Time.Truncate(time.Second))
		givenVersion, _, _ := strings.Cut(given.Version, "+")
		if delay >= 0 && delay <= patience && givenVersion == version {
			return given.Author
		}
	}
	return release.Author{}
}

func eksRevisions(ctx context.Context, aws *cloud.State, owner string) ([]Revision, error) {
	addons := slices.DeleteFunc(aws.InstalledAddons(), func(a cloud.InstalledAddon) bool { return a.Owner != owner })
	lists, err := kube.Each(ctx, addons, func(ctx context.Context, a cloud.InstalledAddon) (revisions []Revision, _ error) {
		found, err := aws.AddonRevisions(ctx, a.Name)
		for _, e := range eksEntries(found) {
			revisions = append(revisions, revisionOf(cmp.Or(a.Addon, a.Name), viaEKS, e))
		}
		return revisions, err
	})
	return slices.Concat(lists...), err
}

// eksEntries puts an EKS add-on's revisions in Helm's words.
func eksEntries(revisions []cloud.AddonRevision) []release.Entry {
	entries, deployed := make([]release.Entry, len(revisions)), false
	for i, r := range slices.Backward(revisions) {
		e := release.Entry{Number: i + 1, Time: r.Time, Version: r.Version}
		switch {
		case r.Running && i == 0:
			e.Status = common.StatusPendingInstall
		case r.Running:
			e.Status = common.StatusPendingUpgrade
		case r.Failed:
			e.Status = common.StatusFailed
		case deployed:
			e.Status = common.StatusSuperseded
		default:
			e.Status, deployed = common.StatusDeployed, true
		}
		entries[i] = e
	}
	return entries
}
