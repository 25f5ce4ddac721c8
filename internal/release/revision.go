package release

import (
	"context"
	"errors"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// revision is one pass through Helm's states, from pending to deployed or failed.
type revision struct {
	Install
	record         *Record
	number         int
	earlier        *Earlier
	objects, hooks []*chart.Object
	// stale deletes the objects of earlier revisions that this one does not have.
	stale     kube.Deletion
	pending   common.Status
	pre, post helmrelease.HookEvent
	verb      string
	// draft is nil for a rollback.
	draft *Draft
	// plain is set if the objects are those of the repeatable render, and so hold nothing generated.
	plain bool
}

// deploy reports whether it got as far as writing the revision.
func (r *Manager) deploy(ctx context.Context, next revision, report func(string)) (begun bool, err error) {
	record := next.record
	record.Version, record.Info.LastDeployed = next.number, time.Now()
	record.Info.FirstDeployed = record.Info.LastDeployed
	if good := next.earlier.Good; good != nil {
		record.Info.FirstDeployed, record.Labels = good.Info.FirstDeployed, good.Labels
	}
	if record.Note != nil {
		record.Note.Revision = next.number
	}
	if next.plain {
		record.Labels = labels.Merge(record.Labels, labels.Set{plainLabel: plainMark(next.number, next.Note.Digest)})
	}
	// The record is written whole or not at all, and an interruption is then recorded in it.
	steady := context.WithoutCancel(ctx)
	if err := r.save(steady, record, next.pending, next.verb+" underway", true); err != nil {
		return false, err
	}
	next.objects, next.stale = replaced(next.objects, next.rotated), next.keys.Guard(next.stale)
	err = r.carryOut(ctx, next, report)
	if err == nil && next.draft != nil {
		err = within(next.Timeout, func(ctx context.Context) error {
			return kube.Retry(ctx, report, func() error { return next.draft.noteOutcome(ctx, record.Note) })
		})(ctx)
	}
	if err != nil {
		return true, errors.Join(err, r.save(steady, record, common.StatusFailed, next.verb+" failed: "+firstLine(r.mask(err.Error())), false))
	}
	for _, old := range next.earlier.Records {
		if old.Info.Status == common.StatusDeployed {
			if err := r.save(steady, old, common.StatusSuperseded, old.Info.Description, false); err != nil {
				return false, err
			}
		}
	}
	if err := r.save(steady, record, common.StatusDeployed, next.completion(), false); err != nil {
		return false, err
	}
	old := next.History
	old.Revisions = filter(old.Revisions, func(rev Revision) bool { return rev.Number <= next.number-maxHistory })
	return false, r.Forget(ctx, old)
}

func (r *Manager) mask(text string) string {
	if r.Mask == nil {
		return text
	}
	return r.Mask(text)
}

func (r *Manager) say(text string) {
	if r.Say != nil {
		r.Say(text)
	}
}
