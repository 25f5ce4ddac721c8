package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/plan"
)

// digestAnnotation is on each object from a crds/ folder, since no record says what was last applied.
const digestAnnotation = "slipway.dev/digest"

func (l *live) wantedCRD(o *chart.Object) map[string]any {
	want := o.Copy()
	kube.Ensure(want, "metadata", "labels")[kube.OwnerLabel] = l.releases.Owner
	kube.Ensure(want, "metadata", "annotations")[digestAnnotation] = cache.Digest(o.JSON)
	return want
}

// decideCRDs compares a unit's crds/ folders with the cluster. Helm itself never upgrades them.
func (l *live) decideCRDs(ctx context.Context, u *render.Unit) error {
	l.noteChanging(u)
	if err := l.checkConversions(ctx, u); err != nil {
		return err
	}
	if len(u.CRDs) == 0 {
		return nil
	}
	d := decide(plan.None, "up to date")
	var apply []*chart.Object
	for _, o := range u.CRDs {
		action, changes, err := l.decideCRD(ctx, u, o)
		if err != nil {
			return err
		}
		if action == plan.None {
			continue
		}
		apply, d.Changes = append(apply, o), append(d.Changes, changes...)
		if d.Action == plan.None || action != plan.Create {
			d.Action = action
		}
		l.mu.Lock()
		l.changing[groupOf(o)] = true
		l.mu.Unlock()
	}
	if len(apply) > 0 {
		d.Reason = fmt.Sprintf("%d of %d to apply", len(apply), len(u.CRDs))
		d.Run = bounded(u.Timeout, func(ctx context.Context, report graph.Report) error { return l.applyCRDs(ctx, apply, report) })
	}
	l.set(render.CRDStep(u.Key), d)
	return nil
}

func groupOf(crd *chart.Object) string {
	if crd.Definition == nil {
		return crd.Group()
	}
	return crd.Definition.Spec.Group
}

// noteChanging marks the groups of templated CRDs that are not known to be as the chart wants them.
func (l *live) noteChanging(u *render.Unit) {
	for _, o := range u.Objects {
		if o.IsCRD() && !l.verified(o) {
			l.mu.Lock()
			l.changing[groupOf(o)] = true
			l.mu.Unlock()
		}
	}
}

func (l *live) decideCRD(ctx context.Context, u *render.Unit, o *chart.Object) (plan.Action, []plan.Change, error) {
	if l.wanted.result.Shipper(o.Ref) != u || l.verified(o) {
		return plan.None, nil, nil
	}
	existing, err := l.get(ctx, o)
	if err != nil || existing == nil {
		return plan.Create, []plan.Change{added(o)}, err
	}
	if l.wanted.result.Holder(o.Ref) != nil {
		return plan.None, nil, nil
	}
	want := l.wantedCRD(o)
	if err := l.client.Yield(ctx, want, existing); err != nil {
		return "", nil, err
	}
	action, owner := plan.Update, kube.OwnerOf(existing)
	switch {
	case owner == l.releases.Owner:
	case owner == "" && (release.Of(existing) == l.historyOf(u).String() || l.takesBack(u, existing) || l.inheritedFrom(u, existing) != nil):
	case owner == "" && l.histories[release.Of(existing)].Last().Owner == l.releases.Owner:
	case owner == "" && release.Of(existing) == "" && l.session.options.Adopt:
		action = plan.Adopt
	default:
		if len(kube.Lacks(existing, map[string]any{"spec": want["spec"]})) > 0 {
			l.fault(about(o, u.Warningf(diag.NotOwned, "%s differs from the chart's and is someone else's, so it is left as it is", o.Ref).
				WithFix("if nobody else manages it, run up --adopt")))
		}
		return plan.None, nil, nil
	}
	differences, err := l.differences(ctx, u, o, existing, want)
	if err != nil {
		return "", nil, err
	}
	if len(differences) == 0 {
		l.verify(o, existing)
		return plan.None, nil, nil
	}
	return action, l.changes(o.Ref, differences), nil
}

// checkStoredVersions refuses a CRD that would stop serving a version in which objects may be stored.
func (l *live) checkStoredVersions(u *render.Unit, o *chart.Object, existing map[string]any) (ok bool) {
	ok = true
	for _, stored := range kube.Texts(existing, "status", "storedVersions") {
		if o.Definition != nil && len(o.Definition.Spec.Versions) > 0 && !o.Definition.Has(stored) {
			ok = false
			l.fault(about(o, u.Errorf(diag.StoredVersionInUse, "%s drops the version %s, in which objects may still be stored", o.Ref, stored).
				WithFix("rewrite those objects under the current chart, then remove %s from the CRD's status.storedVersions", stored)))
		}
	}
	return ok
}

// checkConversions finds CRDs whose objects could not be read, since the Service that converts them will not exist.
func (l *live) checkConversions(ctx context.Context, u *render.Unit) error {
	for _, o := range u.All() {
		if o.Definition == nil || len(o.Definition.Spec.Versions) < 2 || o.Definition.Spec.Conversion.Webhook.ClientConfig.Service == nil {
			continue
		}
		named := o.Definition.Spec.Conversion.Webhook.ClientConfig.Service
		service := kube.Core("Service", named.Namespace, named.Name)
		if slices.ContainsFunc(l.wanted.result.Units, func(other *render.Unit) bool { return slices.Contains(chart.Refs(other.Objects), service) }) {
			continue
		}
		existing, err := l.client.Metadata(ctx, service)
		if err != nil {
			return err
		}
		// One that this release made, and no longer renders, is about to go.
		if existing != nil && release.Of(existing) != l.historyOf(u).String() {
			continue
		}
		f := u.Warningf(diag.InvalidObject, "%s has its versions converted by %s, which nothing makes", o.Ref, service).
			WithFix("install the chart in the namespace that its CRDs name, or switch its webhook on")
		if have, err := l.get(ctx, o); err != nil {
			return err
		} else if have != nil && len(kube.Lacks(have, map[string]any{"spec": o.Copy()["spec"]})) > 0 || existing != nil {
			// Objects that can be read today would be cut off.
			f.Severity = diag.Error
		}
		l.fault(about(o, f))
	}
	return nil
}

func (l *live) applyCRDs(ctx context.Context, objects []*chart.Object, report graph.Report) error {
	err := kube.All(ctx, objects, func(ctx context.Context, o *chart.Object) error {
		err := kube.Retry(ctx, report, func() error {
			existing, err := l.get(ctx, o)
			want := l.wantedCRD(o)
			if err == nil && existing != nil {
				err = l.client.TakeFields(ctx, existing, release.FieldManager)
			}
			if err == nil {
				err = l.client.Yield(ctx, want, existing)
			}
			if err == nil {
				existing, err = l.client.Apply(ctx, o.Ref, want, kube.Write{Manager: release.FieldManager, Quiet: true})
			}
			if err == nil {
				l.verify(o, existing)
			}
			return err
		})
		if err != nil {
			err = fmt.Errorf("apply %s: %w", o.Ref, err)
		}
		return err
	})
	if err != nil {
		return err
	}
	return l.releases.Establish(ctx, objects, report)
}
