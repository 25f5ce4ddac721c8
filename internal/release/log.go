package release

import (
	"context"
	"errors"
	"time"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/internal/kube"
)

// Author says who made a revision, and from what. It is never compared, so another author causes no revision.
type Author struct {
	Caller string `json:"caller,omitempty"`
	// Commit is that of the blueprint's repository, and Dirty is set if the work tree differed from it.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
}

// Entry is one revision, as a history lists it.
type Entry struct {
	Number  int           `json:"number"`
	Time    time.Time     `json:"time,omitzero"`
	Status  common.Status `json:"status"`
	Version string        `json:"version,omitempty"`
	Author
}

// Entry describes a record. Whoever rolls back with Helm copies the note, whose author then is not this revision's.
func (r *Record) Entry() Entry {
	e := Entry{Number: r.Version, Time: r.Info.LastDeployed, Status: r.Info.Status, Version: r.Chart.Metadata.Version}
	if r.Ours() {
		e.Author = r.Note.Author
	}
	return e
}

// ReadAll returns a release's records, oldest first, without those that a run has pruned meanwhile.
func (r *Manager) ReadAll(ctx context.Context, h History) ([]*Record, error) {
	records, err := kube.Each(ctx, h.Revisions, func(ctx context.Context, revision Revision) (*Record, error) {
		record, err := r.Read(ctx, h, revision)
		if errors.Is(err, ErrRecordGone) {
			return nil, nil
		}
		return record, err
	})
	return filter(records, func(record *Record) bool { return record != nil }), err
}

// Begin returns a log with one more revision, which is under way. One that was left so has failed.
func Begin(log []Entry, next Entry) []Entry {
	log = settle(log, common.StatusFailed)
	next.Number, next.Status = 1, common.StatusPendingInstall
	if len(log) > 0 {
		next.Number, next.Status = log[len(log)-1].Number+1, common.StatusPendingUpgrade
	}
	return append(log[max(0, len(log)+1-maxHistory):], next)
}

// Complete returns a log in which the revision that was under way has taken the place of those before it.
func Complete(log []Entry) []Entry {
	log = settle(log, common.StatusDeployed)
	for i := range len(log) - 1 {
		if log[i].Status == common.StatusDeployed {
			log[i].Status = common.StatusSuperseded
		}
	}
	return log
}

func settle(log []Entry, outcome common.Status) (settled []Entry) {
	for _, e := range log {
		if e.Status.IsPending() {
			e.Status = outcome
		}
		settled = append(settled, e)
	}
	return settled
}
