package direct

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// eksAddon is a running EKS add-on, with what says how its objects should be.
type eksAddon struct {
	cloud.RunningAddon
	known []catalog.EKSObject
	// installed are the values that it has, and wanted those of the blueprint.
	installed, wanted map[string]any
	// changing is set if the plan updates it anyway, so that EKS's earlier values may not be its next.
	changing bool
	// alone is set if its namespace holds no other add-on.
	alone bool
}

// ObserveEKSDrift gives the add-ons of a spec the hand edits that an update overwrites, and warns of those that it leaves.
func ObserveEKSDrift(ctx context.Context, c *cluster.Client, state *desired.State, aws *cloud.State, spec *cloud.Spec) (diag.Findings, error) {
	var findings diag.Findings
	namespaces := map[string]*eksNamespace{}
	for i, wanted := range spec.Addons {
		running, runs := aws.RunningAddon(wanted, spec.Adopt)
		if !runs {
			continue
		}
		u := state.Result.Unit(wanted.Key)
		a, err := newEKSAddon(running, wanted, aws.InstalledAddons())
		if err == nil && namespaces[a.Namespace] == nil {
			namespaces[a.Namespace], err = readEKSNamespace(ctx, c, a.Namespace)
		}
		if apierrors.IsForbidden(err) {
			return append(findings, u.Warningf(diag.HandEdit, "the EKS add-ons were not all checked for hand edits: %v", err).
				WithFix("let the caller read that kind")), nil
		} else if err != nil {
			return nil, fmt.Errorf("the EKS add-on %s: %w", wanted.Name, err)
		}
		a.changing = a.changing || len(state.Target.Hops) > 0
		edits := a.edits(namespaces[a.Namespace])
		for j, e := range edits {
			edits[j].Overwritten = e.Overwritten && !slices.Contains(a.KeptEdits, e.mark())
		}
		spec.Addons[i].HandEdits = a.overwrites(c, edits)
		findings = append(findings, warnOfKept(u, edits)...)
	}
	return findings, nil
}

func newEKSAddon(running cloud.RunningAddon, wanted cloud.Addon, all []cloud.InstalledAddon) (eksAddon, error) {
	a := eksAddon{RunningAddon: running, known: catalog.EKSObjects(running.Name), alone: aloneInNamespace(running.InstalledAddon, all)}
	values, err := wanted.Values()
	if err != nil {
		return a, err
	}
	// Both sides pass through one decoder, so that their numbers are of one type. What it cannot read counts as no values.
	text, _ := json.Marshal(values)
	_ = yaml.Unmarshal(text, &a.wanted)
	_ = yaml.Unmarshal([]byte(running.Configuration), &a.installed)
	sameValues := len(a.wanted)+len(a.installed) == 0 || reflect.DeepEqual(a.wanted, a.installed)
	a.changing = !sameValues || wanted.Version != "" && wanted.Version != running.Version
	return a, nil
}

// eksNamespace is what was read of a namespace in which EKS add-ons run.
type eksNamespace struct {
	// objects are of the kinds that are compared. revisions are ReplicaSets and ControllerRevisions.
	objects, revisions, autoscalers []map[string]any
}

// eksKinds returns the kinds that are compared. Of the brief ones, only an object that was edited is read whole.
func eksKinds(namespace string) (whole, brief []kube.Ref) {
	whole = []kube.Ref{
		kube.Apps("Deployment", namespace), kube.Apps("DaemonSet", namespace), kube.Core("Service", namespace, ""),
		{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: namespace},
	}
	brief = []kube.Ref{
		kube.Core("ConfigMap", namespace, ""), kube.Core("ServiceAccount", namespace, ""),
		{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole"},
	}
	return whole, brief
}

func readEKSNamespace(ctx context.Context, c *cluster.Client, namespace string) (*eksNamespace, error) {
	whole, brief := eksKinds(namespace)
	lists, err := kube.Each(ctx, slices.Concat(whole, brief), func(ctx context.Context, kind kube.Ref) ([]map[string]any, error) {
		if !slices.Contains(brief, kind) {
			return c.Kube.List(ctx, kind, kube.Query{})
		}
		return listBriefly(ctx, c, kind)
	})
	if err != nil {
		return nil, err
	}
	n := &eksNamespace{objects: slices.Concat(lists...)}
	// A workload that has never changed has nothing to be compared with.
	var histories, scalers []kube.Ref
	for _, live := range n.objects {
		switch ref := kube.RefOf(live); {
		case !cluster.ByEKS(live) || kube.Number(live, "metadata", "generation") < 2:
		case ref.Is("apps", "Deployment"):
			histories = kube.Union(histories, []kube.Ref{kube.Apps("ReplicaSet", namespace)})
			scalers = []kube.Ref{{APIVersion: "autoscaling/v1", Kind: "HorizontalPodAutoscaler", Namespace: namespace}}
		case ref.Is("apps", "DaemonSet"):
			histories = kube.Union(histories, []kube.Ref{kube.Apps("ControllerRevision", namespace)})
		}
	}
	n.revisions, err = c.Kube.ListAll(ctx, histories, kube.Query{})
	if err != nil {
		return nil, err
	}
	n.autoscalers, err = c.Kube.ListAll(ctx, scalers, kube.Query{})
	return n, err
}

// listBriefly lists the metadata of a kind's objects, and reads the rest of those of EKS's that someone has edited.
func listBriefly(ctx context.Context, c *cluster.Client, kind kube.Ref) ([]map[string]any, error) {
	listed, err := c.Kube.List(ctx, kind, kube.Query{MetadataOnly: true})
	if err != nil {
		return nil, err
	}
	objects, err := kube.Each(ctx, listed, func(ctx context.Context, live map[string]any) (map[string]any, error) {
		if cluster.ByEKS(live) && slices.ContainsFunc(kube.Managers(live), byHand) {
			return c.Kube.Get(ctx, kube.RefOf(live))
		}
		return live, nil
	})
	return slices.DeleteFunc(objects, func(live map[string]any) bool { return live == nil }), err
}

// edits returns all the hand edits of the add-on's objects.
func (a eksAddon) edits(n *eksNamespace) []handEdit {
	var edits []handEdit
	for _, known := range a.known {
		edits = append(edits, a.lost(known, n)...)
	}
	for _, live := range a.objects(n) {
		o := newEKSObject(live, n.revisions, a.Created)
		edits = append(edits, a.rescaled(o, n.autoscalers)...)
		edits = append(edits, o.edits()...)
	}
	return edits
}

// objects picks the add-on's own. A service account with no annotation has no field of EKS's.
func (a eksAddon) objects(n *eksNamespace) []map[string]any {
	var own, rest []map[string]any
	for _, live := range n.objects {
		ref := kube.RefOf(live)
		_, known := a.catalogued(ref)
		switch {
		case cluster.ByEKS(live) && (known || markedAs(a.InstalledAddon, a.alone, live)):
			own = append(own, live)
		case cluster.ByEKS(live), ref.Is("", "ServiceAccount") && ref.Name != "default":
			rest = append(rest, live)
		}
	}
	return withServing(own, rest)
}

func (a eksAddon) catalogued(ref kube.Ref) (catalog.EKSObject, bool) {
	i := slices.IndexFunc(a.known, func(known catalog.EKSObject) bool { return known.Kind == ref.Kind && known.Name == ref.Name })
	if i < 0 {
		return catalog.EKSObject{}, false
	}
	return a.known[i], true
}

// lost reports an object that the add-on always has, if someone has deleted it or put another in its place.
func (a eksAddon) lost(known catalog.EKSObject, n *eksNamespace) []handEdit {
	if known.Optional || setting(a.installed, known.OptionalWith) != nil || setting(a.wanted, known.OptionalWith) != nil {
		return nil
	}
	kinds := slices.Concat(eksKinds(a.Namespace))
	ref := kinds[slices.IndexFunc(kinds, func(kind kube.Ref) bool { return kind.Kind == known.Kind })]
	ref.Name = known.Name
	i := slices.IndexFunc(n.objects, func(live map[string]any) bool { return kube.RefOf(live) == ref })
	if i < 0 {
		return []handEdit{{Ref: ref, Difference: kube.Difference{To: ref.APIVersion}, Overwritten: true}}
	}
	managers := kube.Managers(n.objects[i])
	if j := slices.IndexFunc(managers, byHand); j >= 0 && !cluster.ByEKS(n.objects[i]) {
		replaced := kube.Difference{Field: "metadata.managedFields", From: managers[j], To: eksManager}
		return []handEdit{{Ref: ref, Difference: replaced, Manager: managers[j], Overwritten: true}}
	}
	return nil
}

// setting returns the value at a dotted path, or nil.
func setting(values map[string]any, path string) any {
	return kube.Field(values, strings.Split(path, ".")...)
}

// rescaled reports a Deployment that someone has scaled, unless an autoscaler decides its size.
func (a eksAddon) rescaled(o eksObject, autoscalers []map[string]any) []handEdit {
	manager, scaled := o.scaledBy()
	autoscaled := setting(a.wanted, "autoScaling.enabled") == true || slices.ContainsFunc(autoscalers, func(s map[string]any) bool {
		return kube.Text(s, "spec", "scaleTargetRef", "kind") == o.ref.Kind && kube.Text(s, "spec", "scaleTargetRef", "name") == o.ref.Name
	})
	if !scaled || autoscaled {
		return nil
	}
	d := kube.Difference{Field: replicasField, From: kube.Number(o.live, "spec", "replicas")}
	known, _ := a.catalogued(o.ref)
	if declared, isSet := setting(a.wanted, known.ReplicasFrom).(float64); isSet {
		d.To = int(declared)
	} else if known.Replicas > 0 {
		d.To = known.Replicas
	}
	if d.From == d.To {
		return nil
	}
	return []handEdit{{Ref: o.ref, Difference: d, Manager: manager, Overwritten: true}}
}

// eksValue stands for a value that only EKS knows.
const eksValue = "(EKS's value)"

// overwrites words the edits that an update undoes.
func (a eksAddon) overwrites(c *cluster.Client, edits []handEdit) cloud.HandEdits {
	out := cloud.HandEdits{Remaining: func(ctx context.Context) ([]string, error) { return a.remaining(ctx, c) }}
	for _, group := range byObject(edits, true) {
		ref := group[0].Ref
		var differences []kube.Difference
		for _, e := range group {
			if e.To == nil || a.changing && e.inTemplate() {
				e.To = eksValue
			}
			differences = append(differences, e.Difference)
		}
		// No record names a password that someone has typed in.
		differences = c.Conceal(ref, differences, cluster.Secrets{Undeclared: true})
		out.Changes = append(out.Changes, cluster.Changed(ref, differences)...)
		out.Effects = append(out.Effects, effectsOfUndoing(group)...)
	}
	return out
}

// effectsOfUndoing says what it does to one object's pods that its edits are overwritten.
func effectsOfUndoing(edits []handEdit) []string {
	var effects []string
	if slices.ContainsFunc(edits, handEdit.inTemplate) {
		effects = append(effects, "restarts "+edits[0].Ref.String())
	}
	for _, e := range edits {
		if e.Field == replicasField && e.To != nil {
			effects = append(effects, fmt.Sprintf("scales %s from %v to %v", e.Ref, e.From, e.To))
		}
	}
	return effects
}

// remaining returns the marks of the edits that still look as if an update would overwrite them.
func (a eksAddon) remaining(ctx context.Context, c *cluster.Client) ([]string, error) {
	var n *eksNamespace
	err := kube.Retry(ctx, func(string) {}, func() (err error) {
		n, err = readEKSNamespace(ctx, c, a.Namespace)
		return err
	})
	if err != nil {
		return nil, err
	}
	var marks []string
	for _, e := range a.edits(n) {
		if e.Overwritten {
			marks = append(marks, e.mark())
		}
	}
	return marks, nil
}

// maxNamed is how many fields a warning names.
const maxNamed = 5

// warnOfKept has a warning for each object with edits that up leaves. It names no value.
func warnOfKept(u *render.Unit, edits []handEdit) diag.Findings {
	var findings diag.Findings
	for _, group := range byObject(edits, false) {
		var fields []string
		for _, e := range group[:min(len(group), maxNamed)] {
			fields = append(fields, e.String())
		}
		if len(group) > maxNamed {
			fields = append(fields, fmt.Sprintf("and %d more", len(group)-maxNamed))
		}
		f := u.Warningf(diag.HandEdit, "%s has edits that the blueprint does not ask for, and that up does not undo: %s", group[0].Ref, strings.Join(fields, ", ")).
			WithFix("undo them by hand, or set them under the add-on's values")
		f.Object = group[0].Ref.String()
		findings = append(findings, f)
	}
	return findings
}

// byObject groups the edits that an update overwrites, or those that it does not. An object's edits follow each other.
func byObject(edits []handEdit, overwritten bool) [][]handEdit {
	var groups [][]handEdit
	for _, e := range edits {
		switch last := len(groups) - 1; {
		case e.Overwritten != overwritten:
		case last >= 0 && groups[last][0].Ref == e.Ref:
			groups[last] = append(groups[last], e)
		default:
			groups = append(groups, []handEdit{e})
		}
	}
	return groups
}
