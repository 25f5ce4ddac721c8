package delivery

import (
	"context"
	"time"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// revisions returns the log that a receipt is saved with. Saving it without a digest begins a revision, and with one completes that.
func (c *Client) revisions(ctx context.Context, r Receipt, report func(string)) ([]release.Entry, error) {
	if r.Note.Key == "" || r.Uninstalling {
		return r.Revisions, nil
	}
	var stored map[string]any
	err := kube.Retry(ctx, report, func() (err error) {
		stored, err = c.cluster.Kube.Get(ctx, r.ref(c.cluster.Owner))
		return err
	})
	var last Receipt
	if stored != nil {
		last, err = decodeReceipt(stored)
	}
	switch {
	case err != nil:
		return nil, err
	case r.Digest != "":
		return release.Complete(last.Revisions), nil
	}
	return release.Begin(last.Revisions, release.Entry{Time: time.Now(), Version: r.Version, Author: c.cluster.Releases.Author(ctx)}), nil
}

// soleRevision is all that can be told of a receipt that has no log: when it was last written, and whether its step had ended.
func soleRevision(r Receipt, stored map[string]any) release.Entry {
	e := release.Entry{Number: 1, Status: common.StatusDeployed}
	if r.Digest == "" {
		e.Status = common.StatusPendingInstall
	}
	for _, entry := range kube.Items(stored, "metadata", "managedFields") {
		if entry["manager"] == kube.Manager {
			e.Time, _ = time.Parse(time.RFC3339, kube.Text(entry, "time")) // An unknown time stays zero.
		}
	}
	return e
}
