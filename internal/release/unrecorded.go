package release

import (
	"context"
	"time"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Unrecorded is a chart that another tool applied without a Helm record.
type Unrecorded struct {
	// Belongs judges each of Objects by its live metadata.
	Objects []kube.Ref
	Belongs func(map[string]any) bool
	Keys    Keys
	// Hooks are run around the deletion, and need their text.
	Hooks []*chart.Object
	// Begin is called between the pre-delete hooks and the first deletion.
	// A run that resumes must leave those hooks out, since they need objects that may be gone.
	Begin func(context.Context) error
}

// Dismantle is Uninstall for a chart without a record.
func (r *Manager) Dismantle(ctx context.Context, u Unrecorded, timeout time.Duration, report func(string)) error {
	hooks := hookRunner{Manager: r, hooks: u.Hooks, timeout: timeout, report: report}
	return inTurn(ctx,
		func(ctx context.Context) error { return hooks.run(ctx, helmrelease.HookPreDelete) },
		within(timeout, u.Begin),
		r.removing(u.Keys.Guard(r.Deletion(u.Objects, u.Belongs)), timeout, report),
		func(ctx context.Context) error { return hooks.run(ctx, helmrelease.HookPostDelete) },
		r.removing(r.Deletion(chart.Refs(u.Hooks), IsHook), timeout, report),
	)
}
