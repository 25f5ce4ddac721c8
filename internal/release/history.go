// Package release installs and removes charts. It uses Helm's own record format, so its releases
// are ordinary ones, with a state machine that can be resumed.
package release

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// FieldManager is the field manager of a release's objects. It is Helm's, so that "helm rollback" meets no conflict.
const FieldManager = "helm"

const maxHistory = 10

// Manager installs and removes the releases of one owner on one cluster. One that only reads needs none of the functions.
type Manager struct {
	Cluster *kube.Client
	Parser  chart.Parser
	// Owner is the value of the owner label.
	Owner string
	// Kinds decide which objects are namespaced. They include those that are still to be installed.
	Kinds kube.Kinds
	// Mask hides secrets in the reason for a failure, which "helm history" prints.
	Mask func(string) string
	// Hide is given the values that a revision generates, before they are written.
	Hide func([]generated.Value)
	// Author says who writes a revision.
	Author func(context.Context) Author
	// Say tells the user what is more than progress. It may be nil.
	Say func(string)
	// Applied is told of each object that has been applied, with its new metadata.
	Applied func(o *chart.Object, live map[string]any)
	// StillWanted says whether any add-on renders an object, which is then moving and must not be deleted. It may be nil.
	StillWanted func(kube.Ref) bool
	// Expendable is the guard's.
	Expendable func(live map[string]any) bool
}

// Revision is what a record's labels say.
type Revision struct {
	Number int
	Status common.Status
	// Owner is empty unless Slipway manages the release.
	Owner string

	labels labels.Set
}

// History is a release's revisions, oldest first. A release that does not exist has none.
type History struct {
	Namespace, Name string
	Revisions       []Revision
	// Untrusted is set if someone other than an admin may have written the records. An uninstall then passes over their hooks.
	Untrusted bool
}

func (h History) String() string { return h.Namespace + "/" + h.Name }

// Last returns the newest revision, or the zero one.
func (h History) Last() Revision {
	if len(h.Revisions) == 0 {
		return Revision{}
	}
	return h.Revisions[len(h.Revisions)-1]
}

// Good returns the newest revision that was deployed, or the zero one.
func (h History) Good() Revision {
	for _, r := range slices.Backward(h.Revisions) {
		switch r.Status {
		case common.StatusDeployed, common.StatusSuperseded:
			return r
		case common.StatusUninstalled, common.StatusUninstalling:
			return Revision{}
		}
	}
	return Revision{}
}

// Current returns the revisions whose objects may exist: the good one, and any after it.
func (h History) Current() []Revision {
	good := h.Good().Number
	return slices.DeleteFunc(slices.Clone(h.Revisions), func(r Revision) bool {
		return r.Number < good || r.Status == common.StatusUninstalled || r.Status == common.StatusSuperseded && r.Number != good
	})
}

// plainLabel marks a record that holds just the objects of the repeatable render, so that it need not be read.
const plainLabel = "slipway.dev/render"

// plainMark covers the revision, since Helm copies a record's labels to the next one.
func plainMark(revision int, digest string) string {
	return cache.Digest(fmt.Append(nil, revision, " ", digest))[:32]
}

// Holds reports whether the newest revision is deployed, is an owner's, and has exactly the objects of a repeatable render.
// If not, only its record can tell.
func (h History) Holds(owner string, repeatable *chart.Rendering) bool {
	last := h.Last()
	return last.Owner == owner && last.Status == common.StatusDeployed && last.labels[plainLabel] == plainMark(last.Number, repeatable.Digest)
}

func (h History) secret(number int) kube.Ref {
	return kube.Core("Secret", h.Namespace, fmt.Sprintf("sh.helm.release.v1.%s.v%d", h.Name, number))
}

// Histories returns every Helm release in the cluster by namespace/name, whoever made it.
func (r *Manager) Histories(ctx context.Context) (map[string]History, error) {
	secrets, err := r.Cluster.List(ctx, kube.Core("Secret", "", ""), kube.Query{Labels: "owner=helm", MetadataOnly: true})
	if err != nil {
		return nil, err
	}
	all := map[string]History{}
	for _, secret := range secrets {
		marks := kube.LabelsOf(secret)
		h := History{Namespace: kube.RefOf(secret).Namespace, Name: marks["name"]}
		number, _ := strconv.Atoi(marks["version"])
		if h.secret(number).Name != kube.RefOf(secret).Name {
			continue
		}
		h.Revisions = append(all[h.String()].Revisions, Revision{number, common.Status(marks["status"]), kube.OwnerOf(secret), marks})
		slices.SortFunc(h.Revisions, func(a, b Revision) int { return a.Number - b.Number })
		all[h.String()] = h
	}
	return all, nil
}

// ErrRecordGone is a record that someone has deleted since its release was listed.
var ErrRecordGone = errors.New("was deleted while it was being read; run the command again")

// Read returns one revision's record.
func (r *Manager) Read(ctx context.Context, h History, revision Revision) (*Record, error) {
	secret, err := r.Cluster.Get(ctx, h.secret(revision.Number))
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, fmt.Errorf("revision %d of release %s %w", revision.Number, h, ErrRecordGone)
	}
	record, err := decodeRecord(base64.NewDecoder(base64.StdEncoding, strings.NewReader(kube.Text(secret, "data", "release"))))
	if err != nil {
		return nil, fmt.Errorf("read the Helm record %s: %w", h.secret(revision.Number), err)
	}
	record.Labels = maps.Clone(revision.labels)
	return record, nil
}

// save writes a record with a status. create fails if someone else has just written that revision.
func (r *Manager) save(ctx context.Context, record *Record, status common.Status, why string, create bool) error {
	record.SetStatus(status, why)
	encoded, err := record.encode()
	if err != nil {
		return err
	}
	stamp, write := "modifiedAt", r.Cluster.Update
	if create {
		stamp, write = "createdAt", r.Cluster.Create
	}
	marks := labels.Merge(record.Labels, labels.Set{
		"owner": "helm", "name": record.Name, "version": strconv.Itoa(record.Version),
		"status": string(status), stamp: strconv.FormatInt(time.Now().Unix(), 10), kube.OwnerLabel: r.Owner,
	})
	ref := History{Namespace: record.Namespace, Name: record.Name}.secret(record.Version)
	secret := map[string]any{
		"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "data": map[string]any{"release": encoded},
		"metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name, "labels": marks},
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	tries := 0
	err = kube.Retry(ctx, func(string) {}, func() error {
		tries++
		_, err := write(ctx, secret, kube.Write{Manager: FieldManager, Quiet: true})
		// The first try may have landed with its reply lost.
		if tries > 1 && apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write the Helm record %s: %w", ref, err)
	}
	return nil
}

// Disown takes the owner label off a release's records, and leaves all else as it is.
func (r *Manager) Disown(ctx context.Context, h History) error {
	for _, revision := range h.Revisions {
		if err := r.Cluster.Label(ctx, h.secret(revision.Number), map[string]any{kube.OwnerLabel: nil}); err != nil {
			return err
		}
	}
	return nil
}

// Forget deletes a release's records and none of its objects. The newest goes last, so that an interrupted run still finds the release.
func (r *Manager) Forget(ctx context.Context, h History) error {
	var records []kube.Ref
	for _, revision := range h.Revisions {
		records = append(records, h.secret(revision.Number))
	}
	newest := max(0, len(records)-1)
	for _, batch := range [][]kube.Ref{records[:newest], records[newest:]} {
		if _, err := r.Guard().Delete(ctx, kube.Deletion{Refs: batch}, func(string) {}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Manager) say(text string) {
	if r.Say != nil {
		r.Say(text)
	}
}
