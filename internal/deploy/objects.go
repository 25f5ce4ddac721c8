package deploy

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

func about(o *chart.Object, f diag.Finding) diag.Finding {
	f.ChartFile, f.Object = o.File, o.String()
	return f
}

// get returns a live object, without asking for one that cannot exist.
func (l *live) get(ctx context.Context, o *chart.Object) (map[string]any, error) {
	if o.IsCRD() && l.crds[o.Name] == nil || o.Namespace != "" && l.namespaces[o.Namespace] == nil || !l.client.Serves(o.GVK()) {
		return nil, nil
	}
	return l.client.Get(ctx, o.Ref)
}

// differences returns what applying want would change. The server has the last word, since it rewrites what it is sent.
func (l *live) differences(ctx context.Context, u *render.Unit, o *chart.Object, existing, want map[string]any) ([]kube.Difference, error) {
	if len(kube.Lacks(existing, want)) == 0 {
		return nil, nil
	}
	return l.preview(ctx, u, o, existing, want)
}

// preview is differences for an object that may also lose fields.
func (l *live) preview(ctx context.Context, u *render.Unit, o *chart.Object, existing, want map[string]any) ([]kube.Difference, error) {
	if !l.checkStoredVersions(u, o, existing) {
		return kube.Lacks(existing, want), nil
	}
	after, err := kube.LeftoversOf(want, existing, release.FieldManager).Preview(want, func(sent map[string]any) (map[string]any, error) {
		return l.dryRun(ctx, u, o, sent)
	})
	if after == nil {
		return kube.Lacks(existing, want), err
	}
	return kube.Diff(existing, after), nil
}

// dryRun returns an object as the server would store it, or nil if the server cannot say or refuses it.
// A refusal becomes a finding.
func (l *live) dryRun(ctx context.Context, u *render.Unit, o *chart.Object, want map[string]any) (map[string]any, error) {
	after, err := l.client.Apply(ctx, o.Ref, want, kube.Write{Manager: release.FieldManager, DryRun: true})
	if err == nil || ctx.Err() != nil {
		return after, context.Cause(ctx)
	}
	if kube.Unusable(err) {
		return nil, err
	}
	l.mu.Lock()
	changing := l.changing[o.Group()]
	l.mu.Unlock()
	text := err.Error()
	// What is missing or down now may be there when the step runs, and a caller who may only read gets no dry run.
	if changing || kube.Transient(err) || kube.Absent(err) || apierrors.IsUnauthorized(err) ||
		apierrors.IsForbidden(err) && (strings.Contains(text, "cannot patch") || strings.Contains(text, "cannot create") || strings.Contains(text, "not found") || strings.Contains(text, "being terminated")) {
		return nil, nil
	}
	f := u.Errorf(diag.InvalidObject, "the API server refuses %s: %s", o.Ref, text).WithFix("correct the values or the chart")
	if strings.Contains(text, "immutable") || strings.Contains(text, "may not change") || strings.Contains(text, "cannot change") || strings.Contains(text, "updates to") {
		f.Code, f.Fix = diag.ImmutableField, "keep the old value, or delete the object so that the next up makes it anew"
	}
	if f.Code == diag.ImmutableField && named(l.session.options.Regenerate, u) {
		f.Fix = "delete the object, and run up with --regenerate again"
	}
	l.fault(about(o, f))
	return nil, nil
}
