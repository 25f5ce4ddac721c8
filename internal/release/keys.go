package release

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/chart/generated"
	"github.com/eks-slipway/slipway/internal/kube"
)

// holdsValues reports whether an object is of a kind in which charts keep what they generate.
func holdsValues(ref kube.Ref) bool { return ref.Is("", "Secret") || ref.Is("", "ConfigMap") }

func isSecret(o *chart.Object) bool { return o.Is("", "Secret") }

// HoldsValuesOf reports whether a live object is one of the Secrets and ConfigMaps among some objects.
func HoldsValuesOf(live map[string]any, objects []*chart.Object) bool {
	ref := kube.RefOf(live)
	return holdsValues(ref) && find(objects, ref.ID()) != nil
}

// findGenerated notes which objects hold generated values, including those that the chart now finds by lookup.
func (d *Draft) findGenerated(ctx context.Context) {
	d.unrestricted = d.landings.Pairs
	if d.Looked && d.in.Repeatable.Random {
		// Without this render the earlier records still say which they are.
		if probe, shifted, err := d.probes(ctx, chart.Live{Cluster: d.withoutOwn(), Revision: d.Live.Revision, Now: d.Live.Now}); err == nil {
			d.unrestricted = generated.Pairs(rawObjects(probe), rawObjects(shifted))
		}
	}
	before := d.earlier.generatedIn()
	for _, o := range slices.Concat(d.Objects, d.Hooks) {
		holds := slices.ContainsFunc(slices.Concat(d.unrestricted, d.landings.Pairs), func(p generated.Pair) bool { return p.Matches(o.Ref) && p.DataDiffers() })
		if holdsValues(o.Ref) && (holds || (d.Looked || d.in.Repeatable.Random) && slices.Contains(before, o.ID())) {
			d.generatedIn = append(d.generatedIn, o.ID())
		}
	}
}

// generatedIn returns the ids of the Secrets and ConfigMaps that hold generated values.
// Where a record does not say, they are the Secrets that hold anything which is neither in the chart nor among its values.
func (e *Earlier) generatedIn() []string {
	var ids []string
	for _, record := range e.Records {
		if record.Note != nil && (record.Note.Format > 1 || record.Labels[plainLabel] == plainMark(record.Version, record.Note.Digest)) {
			ids = slices.Concat(ids, record.Note.GeneratedIn, idsOf(e.Held))
			continue
		}
		unexplained := filter(e.rendered(), func(o *chart.Object) bool { return isSecret(o) && !record.explains(o) })
		ids = append(ids, idsOf(unexplained)...)
	}
	return ids
}

func (r *Record) explains(secret *chart.Object) bool {
	// The values are maps, lists and scalars, which always encode.
	values, _ := json.Marshal(r.Config)
	data := kube.Map(kube.AsStored(secret.Data), "data")
	for key := range data {
		text, _ := base64.StdEncoding.DecodeString(kube.Text(data, key))
		quoted, _ := json.Marshal(string(text))
		if !strings.Contains(string(values), strings.Trim(string(quoted), `"`)) && !chart.Mentions(r.Chart, string(text)) && !chart.Mentions(r.Chart, kube.Text(data, key)) {
			return false
		}
	}
	return true
}

// Keys says which of a release's objects open its data, and which claims hold that.
type Keys struct {
	// Release is the release's name, and IDs are those of its Secrets and ConfigMaps with generated values.
	Release string
	IDs     []string
	// Objects are those that may name a claim.
	Objects []*chart.Object
}

// Keys returns those of the earlier revisions.
func (e *Earlier) Keys(h History) Keys {
	return Keys{Release: h.Name, IDs: e.generatedIn(), Objects: e.rendered()}
}

// Keys returns those of the draft and of the revisions before it.
func (d *Draft) Keys() Keys {
	keys := d.earlier.Keys(d.in.History)
	keys.IDs, keys.Objects = append(keys.IDs, d.generatedIn...), slices.Concat(keys.Objects, d.Objects, d.Hooks)
	return keys
}

// Guard returns a deletion that spares the keys for as long as a claim is there.
// A hook's Secret is among them, since Helm leaves it and charts rely on that.
func (k Keys) Guard(d kube.Deletion) kube.Deletion {
	if len(k.IDs) > 0 {
		d.KeysOf = k.Release
	}
	d.Key = func(live map[string]any) bool {
		ref := kube.RefOf(live)
		return slices.Contains(k.IDs, ref.ID()) || ref.Is("", "Secret") && IsHook(live)
	}
	d.Claim = func(live map[string]any) bool {
		claim, labels := kube.RefOf(live), kube.LabelsOf(live)
		labelled := k.Release != "" && (labels["app.kubernetes.io/instance"] == k.Release || labels[kube.KeysLabel] == k.Release)
		return labelled || slices.ContainsFunc(k.Objects, func(o *chart.Object) bool {
			_, made := kube.ClaimOrdinal(o.Data, claim)
			return o.Namespace == claim.Namespace && (made || o.ID() == claim.ID() || slices.Contains(kube.MountedClaims(o.Data), claim.Name))
		})
	}
	return d
}

// hooksToRegenerate returns the hooks, with those Secrets and ConfigMaps added to an event that hold generated values and
// that only an install makes.
func (d *Draft) hooksToRegenerate(event helmrelease.HookEvent) []*chart.Object {
	hooks := copies(d.Hooks)
	for _, o := range hooks {
		if slices.Contains(d.generatedIn, o.ID()) && o.Runs(helmrelease.HookPreInstall, helmrelease.HookPostInstall) && !o.Runs(helmrelease.HookPreUpgrade, helmrelease.HookPostUpgrade) {
			o.Hook = new(*o.Hook)
			o.Hook.Events = []helmrelease.HookEvent{event}
		}
	}
	return hooks
}

// Generates reports whether the chart makes any value that outlasts a revision.
func (d *Draft) Generates() bool { return len(d.Lasting)+len(d.generatedIn) > 0 }

// preserveKeys sees to it, before a release with claims goes, that the passwords to those will outlast it.
// It puts back its own that someone has deleted, and marks those that another release of the owner's has generated for it.
func (r *Manager) preserveKeys(ctx context.Context, h History, earlier *Earlier, report func(string)) error {
	keys := earlier.Keys(h)
	var borrowed []kube.Ref
	for _, o := range earlier.Objects {
		for _, name := range kube.UsedSecrets(o.Data) {
			if ref := kube.Core("Secret", o.Namespace, name); find(earlier.Owned(), ref.ID()) == nil && !slices.Contains(borrowed, ref) {
				borrowed = append(borrowed, ref)
			}
		}
	}
	// A record that a team could have written must not have objects made with an admin's rights.
	if r.Expendable != nil || h.Untrusted || len(keys.IDs)+len(borrowed) == 0 {
		return nil
	}
	claims, err := r.Cluster.List(ctx, kube.Core("PersistentVolumeClaim", h.Namespace, ""), kube.Query{MetadataOnly: true})
	if err != nil || !slices.ContainsFunc(claims, keys.Guard(kube.Deletion{}).Claim) {
		return err
	}
	own := filter(earlier.restorable(), func(o *chart.Object) bool { return slices.Contains(keys.IDs, o.ID()) && o.Namespace == h.Namespace })
	deleted, err := r.missing(ctx, own)
	if err == nil {
		err = r.Restore(ctx, h, deleted, report)
	}
	if err != nil || len(borrowed) == 0 {
		return err
	}
	return r.markBorrowed(ctx, borrowed)
}

func (r *Manager) markBorrowed(ctx context.Context, secrets []kube.Ref) error {
	histories, err := r.Histories(ctx)
	if err != nil {
		return err
	}
	return kube.All(ctx, secrets, func(ctx context.Context, ref kube.Ref) error {
		live, err := r.Cluster.Metadata(ctx, ref)
		maker := histories[Of(live)]
		if err != nil || maker.Last().Owner != r.Owner {
			return err
		}
		earlier, err := r.Earlier(ctx, maker)
		if err != nil || !slices.Contains(earlier.generatedIn(), ref.ID()) {
			return err
		}
		return r.Cluster.Label(ctx, ref, map[string]any{kube.KeptLabel: "true", kube.OwnerLabel: r.Owner})
	})
}
