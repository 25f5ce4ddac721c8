package delivery

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

const (
	receiptLabel     = "slipway.dev/receipt"
	receiptNamespace = "kube-system"
)

// Receipt is to a step of the engine's what a Helm record is to a release: it says how to remove it without its chart.
// It is a Secret in the cluster itself, so that a spoke knows of its hub even when the blueprint no longer does.
type Receipt struct {
	Step   string `json:"step"`
	Engine string `json:"engine"`
	// Digest is that of what the engine was given. It is empty while the step is under way.
	Digest string `json:"digest,omitempty"`

	// Hub and Installer, the engine's own add-on, are only in the receipt of the setup.
	Hub       connect.Hub `json:"hub,omitzero"`
	Installer string      `json:"installer,omitempty"`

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
	// Hooks are the chart's hooks for deletion, as JSON. Uninstalling is set once those that go first have run.
	Hooks        []string `json:"hooks,omitempty"`
	Uninstalling bool     `json:"dismantling,omitempty"`

	// Version is the chart's, and Revisions are the last times that an add-on was given to the engine.
	Version   string          `json:"version,omitempty"`
	Revisions []release.Entry `json:"revisions,omitempty"`
}

func (r Receipt) ref(owner string) kube.Ref {
	id := cache.Digest(fmt.Appendf(nil, "%q %q {%q %q %q %q}", owner, r.Step, r.Hub.Cluster, r.Hub.Region, r.Hub.KubeContext, r.Hub.Namespace))
	return kube.Core("Secret", receiptNamespace, "slipway-gitops-"+id[:16])
}

func readReceipts(ctx context.Context, c *cluster.Client) ([]Receipt, error) {
	secrets, err := c.Kube.List(ctx, kube.Core("Secret", receiptNamespace, ""), kube.Query{Labels: receiptLabel + "," + kube.OwnerLabel + "=" + c.Owner})
	if err != nil {
		return nil, err
	}
	return kube.Each(ctx, secrets, func(_ context.Context, stored map[string]any) (Receipt, error) { return decodeReceipt(stored) })
}

func decodeReceipt(stored map[string]any) (r Receipt, _ error) {
	text := base64.NewDecoder(base64.StdEncoding, strings.NewReader(kube.Text(stored, "data", "receipt")))
	if err := json.NewDecoder(text).Decode(&r); err != nil {
		return r, fmt.Errorf("read %s: %w; delete it, and the next up writes it anew", kube.RefOf(stored), err)
	}
	if r.Note.Key != "" && len(r.Revisions) == 0 {
		r.Revisions = []release.Entry{soleRevision(r, stored)}
	}
	return r, nil
}

func (c *Client) save(ctx context.Context, r Receipt, report graph.Report) (err error) {
	r.Revisions, err = c.revisions(ctx, r, report)
	if err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ref := r.ref(c.cluster.Owner)
	return c.apply(ctx, in(connect.Hub{}, gitops.Object{
		"apiVersion": ref.APIVersion, "kind": ref.Kind, "data": gitops.Object{"receipt": data},
		"metadata": gitops.Object{
			"namespace": ref.Namespace, "name": ref.Name,
			"labels":      gitops.Object{receiptLabel: "true", kube.OwnerLabel: c.cluster.Owner},
			"annotations": gitops.Object{gitops.StepAnnotation: r.Step},
		},
	}), false, report)
}

// receiptFor returns an item's receipt, without its digest.
func receiptFor(state *desired.State, item *gitops.Item) Receipt {
	r := Receipt{Step: item.Step.String(), Engine: state.Delivery.Engine.Traits().Name, Main: kube.RefOf(item.Main()), Release: gitops.ReleaseOf(item.Main())}
	if item.Unit == nil {
		for _, u := range state.Result.Units {
			r.Note.Needs = append(r.Note.Needs, u.Key)
		}
		return r
	}
	r.Note, r.Objects = state.Note(item.Unit), chart.Refs(item.Unit.All())
	if loaded := item.Unit.Input.Chart; loaded != nil {
		r.Version = loaded.Metadata.Version
	}
	for _, o := range item.Unit.Hooks {
		if o.Runs(helmrelease.HookPreDelete, helmrelease.HookPostDelete) {
			// The object was decoded from JSON.
			text, _ := json.Marshal(o.Copy())
			r.Hooks = append(r.Hooks, string(text))
		}
	}
	return r
}

// deletionHooks returns the hooks that a removal has still to run.
func (c *Client) deletionHooks(r Receipt) ([]*chart.Object, error) {
	var hooks []*chart.Object
	for _, text := range r.Hooks {
		parsed, err := c.cluster.Releases.Parser.Parse("", text)
		if err != nil {
			return nil, fmt.Errorf("read the hooks in %s: %w", r.ref(c.cluster.Owner), err)
		}
		hooks = append(hooks, parsed...)
	}
	return slices.DeleteFunc(hooks, func(o *chart.Object) bool { return r.Uninstalling && !o.Runs(helmrelease.HookPostDelete) }), nil
}
