package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/client-go/util/retry"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

// Of returns the namespace/name of the release that a live object belongs to, or "".
func Of(object map[string]any) string {
	annotations := kube.Map(object, "metadata", "annotations")
	if kube.Text(annotations, nameAnnotation) == "" {
		return ""
	}
	return kube.Text(annotations, namespaceAnnotation) + "/" + kube.Text(annotations, nameAnnotation)
}

// Wanted returns an object as it is applied: with Helm's marks, and yielding to what others own in live.
func (r *Manager) Wanted(ctx context.Context, h History, o *chart.Object, live map[string]any) (map[string]any, error) {
	want := o.Copy()
	kube.Normalize(want)
	kube.Ensure(want, "metadata", "labels")["app.kubernetes.io/managed-by"] = "Helm"
	annotations := kube.Ensure(want, "metadata", "annotations")
	annotations[nameAnnotation], annotations[namespaceAnnotation] = h.Name, h.Namespace
	return want, r.Cluster.Yield(ctx, want, live)
}

// Apply applies a release's objects in Helm's order. fresh says that none of them exists, which saves reading them.
func (r *Manager) Apply(ctx context.Context, h History, objects []*chart.Object, fresh bool, report func(string)) error {
	a := applier{Manager: r, history: h, fresh: fresh, report: report}
	held, err := a.inOrder(ctx, objects)
	if err != nil {
		return err
	}
	return a.applyAll(ctx, held)
}

// applier applies the objects of one release.
type applier struct {
	*Manager
	history History
	fresh   bool
	report  func(string)
	// follow is given each Job as it is once applied, and amend each object before it is. Both may be nil.
	follow, amend func(map[string]any)
}

// inOrder applies objects kind by kind. It holds back the late ones whose webhook or API is not up yet, and those
// of their API groups that follow them. What comes after those may be what brings it up, as a Certificate does.
func (a applier) inOrder(ctx context.Context, objects []*chart.Object) (held []*chart.Object, err error) {
	last := filter(objects, late)
	if err := a.applyAll(ctx, chart.Without(objects, last)); err != nil {
		return nil, err
	}
	if intercepted(objects) {
		select {
		case <-time.After(webhookLag):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	for _, batch := range inBatches(last) {
		free := filter(batch, func(o *chart.Object) bool {
			return !slices.ContainsFunc(held, func(earlier *chart.Object) bool { return earlier.Group() == o.Group() })
		})
		left, err := a.tryApply(ctx, free)
		if err != nil {
			return nil, err
		}
		held = slices.Concat(held, chart.Without(batch, free), left)
	}
	return held, nil
}

// tryApply applies objects at once, and returns those that the server cannot take yet.
func (a applier) tryApply(ctx context.Context, objects []*chart.Object) ([]*chart.Object, error) {
	left, err := kube.Each(ctx, objects, func(ctx context.Context, o *chart.Object) (left []*chart.Object, err error) {
		err = retryApply(ctx, o, a.report, func() error {
			err := a.applyOne(ctx, o)
			if kube.Unanswered(err) || kube.Absent(err) {
				left = []*chart.Object{o}
				return nil
			}
			return err
		})
		return left, err
	})
	return slices.Concat(left...), err
}

// applyAll applies objects kind by kind, and tries each until the server takes or refuses it.
func (a applier) applyAll(ctx context.Context, objects []*chart.Object) error {
	for _, batch := range inBatches(objects) {
		err := kube.All(ctx, batch, func(ctx context.Context, o *chart.Object) error {
			return retryApply(ctx, o, a.report, func() error { return a.applyOne(ctx, o) })
		})
		if err == nil {
			err = a.Establish(ctx, batch, a.report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func retryApply(ctx context.Context, o *chart.Object, report func(string), apply func() error) error {
	if err := kube.Retry(ctx, report, apply); err != nil {
		return fmt.Errorf("apply %s: %w", o.Ref, err)
	}
	return nil
}

func (a applier) applyOne(ctx context.Context, o *chart.Object) error {
	want, live, err := a.prepare(ctx, o)
	if err != nil {
		return err
	}
	if a.amend != nil {
		a.amend(want)
	}
	followed := a.follow != nil && o.Is("batch", "Job")
	write := kube.Write{Manager: FieldManager, Quiet: !followed}
	if kube.ShedsClaims(want, live) {
		if err := a.Cluster.ScaleDown(ctx, want, write, a.report); err != nil {
			return err
		}
	}
	applied, err := a.Cluster.Apply(ctx, o.Ref, want, write)
	if err != nil {
		return err
	}
	if followed {
		a.follow(applied)
	}
	a.Applied(o, applied)
	if kube.HasUnreadyPods(live) {
		return a.Guard().Unstick(ctx, o.Ref, a.report)
	}
	return nil
}

// prepare returns an object as it is to be applied, and the live one, whose fields it has put in Helm's hands.
func (a applier) prepare(ctx context.Context, o *chart.Object) (want, live map[string]any, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if !a.fresh {
			live, err = a.Cluster.Get(ctx, o.Ref)
		}
		if err == nil {
			want, err = a.Wanted(ctx, a.history, o, live)
		}
		if err != nil || live == nil {
			return err
		}
		live, err = a.Cluster.Clear(ctx, live, kube.LeftoversOf(want, live, FieldManager), FieldManager)
		if err != nil {
			return err
		}
		return a.Cluster.TakeFields(ctx, live, FieldManager)
	})
	return want, live, err
}

// Establish waits until the CRDs among objects are served.
func (r *Manager) Establish(ctx context.Context, objects []*chart.Object, report func(string)) error {
	return r.Cluster.WaitServed(ctx, chart.Refs(filter(objects, (*chart.Object).IsCRD)), chart.Defined(objects), report)
}

// rank is an object's place in Helm's order of kinds. Helm goes by the kind's name alone,
// and so would send a custom NetworkPolicy or Service before its CRD.
func rank(o *chart.Object) int {
	if i := slices.Index(releaseutil.InstallOrder, o.Kind); i >= 0 && !o.IsCustom() {
		return i
	}
	return len(releaseutil.InstallOrder)
}

// late reports whether an object is of a kind that Helm does not list. Those go last, after the webhooks.
func late(o *chart.Object) bool { return rank(o) == len(releaseutil.InstallOrder) }

// inBatches returns objects kind by kind, in the order that they are applied.
func inBatches(objects []*chart.Object) [][]*chart.Object {
	compare := func(a, b *chart.Object) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Kind, b.Kind))
	}
	var batches [][]*chart.Object
	for _, o := range slices.SortedStableFunc(slices.Values(objects), compare) {
		last := len(batches) - 1
		if last >= 0 && compare(batches[last][0], o) == 0 {
			batches[last] = append(batches[last], o)
		} else {
			batches = append(batches, []*chart.Object{o})
		}
	}
	return batches
}
