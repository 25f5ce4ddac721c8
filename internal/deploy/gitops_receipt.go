package deploy

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

const (
	receiptLabel     = "slipway.dev/receipt"
	receiptNamespace = "kube-system"
)

// receipt is to a step of the engine's what a Helm record is to a release: it says how to remove it without its chart.
// It is a Secret in the cluster itself, so that a spoke knows of its hub even when the blueprint no longer does.
type receipt struct {
	Step   string `json:"step"`
	Engine string `json:"engine"`
	// Digest is that of what the engine was given. It is empty while the step is under way.
	Digest string `json:"digest,omitempty"`

	// Hub and Installer, the engine's own add-on, are only in the receipt of the setup.
	Hub       hubAddress `json:"hub,omitzero"`
	Installer string     `json:"installer,omitempty"`

	// Main is the Application, HelmRelease or Kustomization, and Release the namespace/name of its chart's release.
	Main    kube.Ref     `json:"main,omitzero"`
	Release string       `json:"release,omitempty"`
	Note    release.Note `json:"note,omitzero"`
	Objects []kube.Ref   `json:"objects,omitempty"`
	// Borrowed are the CRDs of a crds/ folder that were someone else's before.
	Borrowed []kube.Ref `json:"borrowed,omitempty"`
	// Generated holds the inputs of each field that the engine ignores for its random part.
	Generated    map[string]string `json:"generated,omitempty"`
	Placeholders int               `json:"placeholders,omitempty"`
	// Hooks are the chart's hooks for deletion, as JSON. Dismantling is set once those that go first have run.
	Hooks       []string `json:"hooks,omitempty"`
	Dismantling bool     `json:"dismantling,omitempty"`
}

func (e *engine) receiptRef(r *receipt) kube.Ref {
	id := cache.Digest(fmt.Appendf(nil, "%q %q %q", e.releases.Owner, r.Step, r.Hub))
	return kube.Core("Secret", receiptNamespace, "slipway-gitops-"+id[:16])
}

func (l *live) readReceipts(ctx context.Context) ([]*receipt, error) {
	secrets, err := l.client.List(ctx, kube.Core("Secret", receiptNamespace, ""), kube.Query{Labels: receiptLabel + "," + kube.OwnerLabel + "=" + l.releases.Owner})
	receipts := make([]*receipt, len(secrets))
	for i, secret := range secrets {
		receipts[i] = &receipt{}
		text := base64.NewDecoder(base64.StdEncoding, strings.NewReader(kube.Text(secret, "data", "receipt")))
		if err := json.NewDecoder(text).Decode(receipts[i]); err != nil {
			return nil, fmt.Errorf("read %s: %w; delete it, and the next up writes it anew", kube.RefOf(secret), err)
		}
	}
	return receipts, err
}

func (e *engine) save(ctx context.Context, r *receipt, report func(string)) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ref := e.receiptRef(r)
	return placed{e.local, gitops.Object{
		"apiVersion": ref.APIVersion, "kind": ref.Kind, "data": gitops.Object{"receipt": data},
		"metadata": gitops.Object{
			"namespace": ref.Namespace, "name": ref.Name,
			"labels":      gitops.Object{receiptLabel: "true", kube.OwnerLabel: e.releases.Owner},
			"annotations": gitops.Object{gitops.StepAnnotation: r.Step},
		},
	}}.apply(ctx, false, report)
}

// receiptFor returns an item's receipt, without its digest.
func (e *engine) receiptFor(item *gitops.Item) (*receipt, error) {
	r := &receipt{Step: item.Step, Engine: e.given.Engine, Main: kube.RefOf(item.Main()), Release: gitops.ReleaseOf(item.Main())}
	if item.Unit == nil {
		for _, u := range e.wanted.result.Units {
			r.Note.Needs = append(r.Note.Needs, u.Key)
		}
		return r, nil
	}
	r.Note, r.Objects = e.install(item.Unit).Note, chart.Refs(item.Unit.All())
	for _, o := range item.Unit.Hooks {
		if o.Runs(helmrelease.HookPreDelete, helmrelease.HookPostDelete) {
			text, err := json.Marshal(o.Copy())
			if err != nil {
				return nil, err
			}
			r.Hooks = append(r.Hooks, string(text))
		}
	}
	return r, nil
}

// deletionHooks returns the hooks that a removal has still to run.
func (e *engine) deletionHooks(r *receipt) ([]*chart.Object, error) {
	var hooks []*chart.Object
	for _, text := range r.Hooks {
		parsed, err := e.releases.Parser.Parse("", text)
		if err != nil {
			return nil, fmt.Errorf("read the hooks in %s: %w", e.receiptRef(r), err)
		}
		for _, o := range parsed {
			if !r.Dismantling || o.Runs(helmrelease.HookPostDelete) {
				hooks = append(hooks, o)
			}
		}
	}
	return hooks, nil
}
