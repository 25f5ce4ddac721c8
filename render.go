package slipway

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/secret"
	"github.com/eks-slipway/slipway/internal/session"
)

// Rendering is all Kubernetes objects of a blueprint, in the order of their installation.
type Rendering struct {
	Report
	Objects []Object
	// UsesSecrets is set if the blueprint has secrets, or a chart copies one that it has looked up.
	// Unless they are shown, the objects then hold masks, and must not be applied.
	UsesSecrets bool
}

// Object is one Kubernetes object.
type Object struct {
	// Addon and File say where it comes from. Both are empty for a namespace that is a step of its own.
	Addon, File string
	YAML        []byte
}

// Render returns a blueprint's objects: namespaces, CRDs and hooks included, test hooks left out.
// They are those of a first install: random values are new, and lookup finds all in the cluster but the release's own objects.
func Render(ctx context.Context, b *blueprint.Blueprint, o Options) (*Rendering, error) {
	return in(ctx, b, o, func(ctx context.Context, s *session.Session) (*Rendering, error) {
		state, err := inspect.Render(ctx, s)
		if err != nil {
			return nil, err
		}
		result, findings := state.Result, s.Source.Report(state)
		if result == nil {
			return nil, findings
		}
		units, err := chosen(result, o.Only)
		// An add-on that is broken does not keep another from being looked at.
		findings = slices.DeleteFunc(findings, func(f diag.Finding) bool {
			return len(o.Only) > 0 && f.Addon != "" && f.Code != diag.Cycle && err == nil && !slices.ContainsFunc(units, func(u *render.Unit) bool { return u.Addon == f.Addon })
		})
		if findings.Err() != nil {
			return nil, findings
		} else if err != nil {
			return nil, err
		}
		usesSecrets := len(s.Source.Base.Secrets) > 0 || slices.ContainsFunc(units, func(u *render.Unit) bool { return copiesSecrets(u, &s.Source.Masker) })
		p := printer{masker: &s.Source.Masker, masked: usesSecrets && !o.ShowSecrets}
		lists, err := kube.Each(ctx, units, p.unit)
		if err != nil {
			return nil, err
		}
		namespaces, err := namespacesOf(result, units)
		return &Rendering{Report: Report{findings, state.Target.Notes}, Objects: append(namespaces, slices.Concat(lists...)...), UsesSecrets: usesSecrets}, err
	})
}

func copiesSecrets(u *render.Unit, masker *secret.Masker) bool {
	return u.Looked && slices.ContainsFunc(cmp.Or(u.Printable, u.Rendering).All(), func(o *chart.Object) bool { return masker.Text(o.Text) != o.Text })
}

// chosen returns the named units, or all, each after those that it needs.
func chosen(result *render.Result, only []string) ([]*render.Unit, error) {
	steps, err := result.Order.Sorted()
	var units []*render.Unit
	var names []string
	for _, step := range steps {
		u := result.UnitOf(step.ID)
		if u == nil {
			continue
		}
		names = append(names, u.Addon, u.Key)
		if len(only) == 0 || desired.Named(only, u.Component) {
			units = append(units, u)
		}
	}
	for _, name := range only {
		if err == nil && !slices.Contains(names, name) {
			err = resolve.NoSuchAddon(name, names)
		}
	}
	return units, err
}

func namespacesOf(result *render.Result, units []*render.Unit) ([]Object, error) {
	var objects []Object
	for _, namespace := range result.Namespaces {
		used, rendered := false, false
		for _, u := range units {
			used = used || result.Order.Step(u.Step()).WaitsFor(graph.Namespace.ID(namespace.Name))
			rendered = rendered || slices.ContainsFunc(u.Objects, func(o *chart.Object) bool { return o.Is("", "Namespace") && o.Name == namespace.Name })
		}
		if !used || rendered && len(namespace.Labels) == 0 {
			continue
		}
		metadata := map[string]any{"name": namespace.Name}
		if len(namespace.Labels) > 0 {
			metadata["labels"] = namespace.Labels
		}
		text, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
		if err != nil {
			return nil, err
		}
		objects = append(objects, Object{YAML: text})
	}
	return objects, nil
}

type printer struct {
	masker *secret.Masker
	masked bool
}

func (p printer) unit(_ context.Context, u *render.Unit) ([]Object, error) {
	var objects []Object
	for _, o := range cmp.Or(u.Printable, u.Rendering).All() {
		text, err := p.text(o, u.Landing)
		if err != nil {
			return nil, err
		}
		objects = append(objects, Object{Addon: u.Key, File: o.File, YAML: text})
	}
	return objects, nil
}

// text keeps an object as the chart wrote it, unless it lacks its namespace or holds a secret.
func (p printer) text(o *chart.Object, landing *render.Landing) ([]byte, error) {
	placed := o.Namespace == "" || o.Namespace == kube.RefOf(o.Data).Namespace
	if placed && !p.masked {
		return []byte(o.Text), nil
	}
	if !p.masked {
		return yaml.Marshal(o.Copy())
	}
	object := p.mask(o, landing)
	if placed && !landing.Touches(o.Ref) && reflect.DeepEqual(object, o.Copy()) && p.masker.Text(o.Text) == o.Text {
		return []byte(o.Text), nil
	}
	return yaml.Marshal(object)
}

func (p printer) mask(o *chart.Object, landing *render.Landing) map[string]any {
	var tree any = o.Copy()
	if landing.Touches(o.Ref) {
		tree = landing.MaskDependent(tree)
	}
	object := p.masker.Tree(tree).(map[string]any)
	if !o.Is("", "Secret") {
		return object
	}
	// A Secret also holds what the chart has made up.
	for _, field := range []string{"data", "stringData"} {
		for key := range kube.Map(object, field) {
			kube.Map(object, field)[key] = secret.Mask
		}
	}
	return object
}
