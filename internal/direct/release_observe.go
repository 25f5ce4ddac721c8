package direct

import (
	"bytes"
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/secret"
)

// Release is what was found of a unit's release.
type Release struct {
	// Early is set if the chart looks up what the add-ons before it are still to write.
	Early bool
	// Earlier is nil if the labels of the records say enough.
	Earlier *release.Earlier
	// Current is set if it needs no new revision. Objects are then those that may have drifted, and otherwise those of Next.
	Current bool
	Objects []Comparison
	// Vanished are the deleted objects with generated values that no manifest lists.
	Vanished []*chart.Object

	// Next is the next revision, unless Unrendered says why there is none. Generates is set if it has lasting random values.
	Next       *chart.Rendering
	Unrendered error
	Generates  bool
	// Hooks are its new hooks whose names are taken, and Pruned is the verdict on what it leaves behind.
	Hooks  []Comparison
	Pruned cluster.Review
}

func (o *observer) release(ctx context.Context, u *render.Unit) (Release, error) {
	coming, early, err := o.upstream(u)
	r := Release{Early: early}
	if err != nil {
		return r, err
	}
	install := o.state.Install(u, o.HistoryOf(u))
	install.Lookups = o.Lookups(u, coming)
	if !u.Looked && !install.Regenerate && install.History.Holds(o.Owner, u.Rendering) {
		r.Current = true
		r.Objects, err = o.drift(ctx, u, u.Objects, nil)
		return r, err
	}
	r.Earlier, err = o.Earlier(ctx, install.History)
	if err != nil {
		return r, err
	}
	o.Source.HideGenerated(r.Earlier.Generated())
	standing, reason := o.Classify(u, r.Earlier.Last())
	if standing.Refusal(u, reason, mayAdopt(o.state, o.Inventory, u)) != nil {
		return r, nil
	}
	r.Vanished, err = o.Releases.Vanished(ctx, r.Earlier)
	if err != nil {
		return r, err
	}
	if omitted, unchanged := o.unchanged(ctx, install, r.Earlier, standing); unchanged {
		r.Current = true
		r.Objects, err = o.drift(ctx, u, r.Earlier.Objects, omitted)
		return r, err
	}
	install.Handover = changesHands(o.state, o.Inventory, u, r.Earlier)
	err = o.revision(ctx, u, install, standing, &r)
	return r, err
}

// drift compares the objects of a release that has the right revision. The chart takes the omitted ones as it finds them.
func (o *observer) drift(ctx context.Context, u *render.Unit, objects, omitted []*chart.Object) ([]Comparison, error) {
	objects = slices.DeleteFunc(slices.Clone(objects), o.Verified)
	compared, err := kube.Each(ctx, objects, func(ctx context.Context, object *chart.Object) (Comparison, error) {
		live, err := o.Get(ctx, object)
		c := Comparison{Object: object, Live: live}
		if err != nil || live == nil || slices.Contains(omitted, object) {
			return c, err
		}
		want, err := o.Releases.Wanted(ctx, o.HistoryOf(u), object, live)
		if err == nil {
			err = o.compare(ctx, &c, want, false, cluster.Secrets{Landing: u.Landing})
		}
		if err == nil && len(c.Differences) == 0 {
			o.Verify(object, live)
		}
		return c, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(compared, func(c Comparison) bool {
		expired := c.Live == nil && kube.Field(c.Data, "spec", "ttlSecondsAfterFinished") != nil
		return expired || c.Live != nil && slices.Contains(omitted, c.Object)
	}), nil
}

// revision renders a release's next revision, and compares it with the cluster.
func (o *observer) revision(ctx context.Context, u *render.Unit, install release.Install, standing cluster.Standing, r *Release) error {
	secrets := o.secretsOf(ctx, u, r.Earlier)
	next, keys := u.Rendering, r.Earlier.Keys(install.History)
	// In a new namespace there is nothing to keep, and keys are slow to make.
	if standing != cluster.Absent || o.Namespaces[u.Namespace] != nil || u.Looked {
		draft, err := o.Releases.Draft(ctx, install, r.Earlier)
		if err != nil {
			r.Unrendered = err
			return context.Cause(ctx)
		}
		o.Source.HideGenerated(draft.Lasting)
		next, keys = draft.Rendering, draft.Keys()
		r.Generates = draft.Generates()
	}
	r.Next = next
	var err error
	r.Objects, err = kube.Each(ctx, next.Objects, func(ctx context.Context, object *chart.Object) (Comparison, error) {
		same := slices.ContainsFunc(r.Earlier.Objects, func(old *chart.Object) bool { return old.Ref == object.Ref && bytes.Equal(old.JSON, object.JSON) })
		return o.preview(ctx, u, object, !same, secrets)
	})
	if err != nil {
		return err
	}
	r.Hooks, err = kube.Each(ctx, chart.Without(next.Hooks, r.Earlier.Hooks), func(ctx context.Context, hook *chart.Object) (Comparison, error) {
		live, err := o.Get(ctx, hook)
		return Comparison{Object: hook, Live: live}, err
	})
	if err != nil {
		return err
	}
	r.Pruned, err = o.Review(ctx, keys.Guard(o.Releases.Prune(install.History, r.Earlier.Stale(next))))
	return err
}

// preview compares one object of a new revision.
func (o *observer) preview(ctx context.Context, u *render.Unit, object *chart.Object, changed bool, secrets cluster.Secrets) (Comparison, error) {
	c := Comparison{Object: object}
	live, err := o.Get(ctx, object)
	if err != nil || remade(o.Inventory, u, live) {
		return c, err
	}
	c.Live = live
	want, err := o.Releases.Wanted(ctx, o.HistoryOf(u), object, live)
	switch {
	case err != nil:
	case live != nil:
		c.Shed, err = o.shedPVCs(ctx, want, live)
		if err == nil {
			err = o.compare(ctx, &c, want, changed, secrets)
		}
	// The checks have validated a new CRD with the server's own code, and a dry run of one is slow.
	case o.dryRuns && !object.IsCRD() && o.MayHold(object.Ref):
		_, err = o.dryRun(ctx, &c, want)
	}
	return c, err
}

// shedPVCs returns the PVCs that a StatefulSet's policy would delete if it were applied as it is.
func (o *observer) shedPVCs(ctx context.Context, want, live map[string]any) ([]kube.Ref, error) {
	if !kube.ShedsClaims(want, live) || kube.Field(want, "spec", "replicas") == nil {
		return nil, nil
	}
	pvcs, err := o.Kube.Claims(ctx, kube.RefOf(live).Namespace, live)
	return slices.DeleteFunc(kube.RefsOf(pvcs), func(pvc kube.Ref) bool {
		ordinal, _ := kube.ClaimOrdinal(live, pvc)
		return ordinal < kube.Number(want, "spec", "ordinals", "start")+kube.Number(want, "spec", "replicas")
	}), err
}

// secretsOf finds where a release's records say that its live objects hold secrets, and hides those.
func (o *observer) secretsOf(ctx context.Context, u *render.Unit, earlier *release.Earlier) cluster.Secrets {
	found := cluster.Secrets{Landing: u.Landing}
	if o.state.ShowSecrets {
		return found
	}
	declared := 0
	for _, record := range earlier.Records {
		secrets := append(secret.Replaced(record.Config, u.Input.Values, u.Secrets), secret.Among(record.Config, u.Secrets)...)
		if record.Note != nil {
			secrets = append(secrets, secret.Among(record.Config, record.Note.Secrets)...)
			declared = len(record.Note.Secrets)
		}
		if landing := o.landingOf(ctx, u, record, secrets); landing != nil {
			found.Earlier = append(found.Earlier, landing)
			secrets = append(secrets, landing.Parts()...)
		}
		// The server may quote a live value when it refuses the new one.
		o.Source.Masker.AddParts(secrets...)
	}
	found.Undeclared = len(u.Secrets) > declared
	return found
}

// landingOf renders a record's values again. A record lacks its chart's subcharts, so today's chart may have to do.
func (o *observer) landingOf(ctx context.Context, u *render.Unit, record *release.Record, secrets []string) *render.Landing {
	if len(secrets) == 0 {
		return nil
	}
	in := u.Input
	in.Values = record.Config
	if len(record.Chart.Metadata.Dependencies)+len(u.Input.Chart.Dependencies()) == 0 {
		in.Chart = &chart.Chart{Chart: record.Chart}
	}
	return o.Source.Renderer.Landing(ctx, in, secrets)
}
