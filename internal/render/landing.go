package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/secret"
)

// Landing says where secrets land in a chart's objects: in all that differs from a render with decoys in their place.
// A nil Landing knows of no such place.
type Landing struct {
	*secret.Contrast
	// fields has an entry for each object whose text depends on a secret. The field "" is the whole object.
	fields map[string][]string
}

// Touches reports whether an object's text, comments included, depends on a secret.
func (l *Landing) Touches(ref kube.Ref) bool {
	if l == nil {
		return false
	}
	_, touched := l.fields[nameOf(ref)]
	return touched
}

// Holds reports whether a field, as kube.Diff names it, holds a secret or is part of one that does.
func (l *Landing) Holds(ref kube.Ref, field string) bool {
	return l != nil && slices.ContainsFunc(l.fields[nameOf(ref)], func(other string) bool { return within(field, other) || within(other, field) })
}

func within(field, outer string) bool {
	rest, found := strings.CutPrefix(field, outer)
	return found && (outer == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// nameOf leaves out the namespace, which is settled later than a render.
func nameOf(ref kube.Ref) string {
	ref.Namespace = ""
	return ref.ID()
}

// Landing finds where secrets land in any render, such as that of an earlier revision. It is nil if there is no such render.
func (r *Renderer) Landing(ctx context.Context, in chart.Input, secrets []string) *Landing {
	in.Unchecked = true
	actual, err := r.Parser.Render(ctx, in, nil)
	if err != nil {
		return nil
	}
	return r.contrast(ctx, in, actual, secrets)
}

// trace finds where a unit's secrets land, and tells the masker what they have become.
func (r *Renderer) trace(ctx context.Context, u *Unit) {
	if u.Broken || u.Input.Chart == nil || len(u.Secrets) == 0 {
		return
	}
	u.Landing = r.contrast(ctx, u.Input, cmp.Or(u.Printable, u.Rendering), u.Secrets)
	if u.Landing != nil {
		r.Masker.AddParts(u.Landing.Parts()...)
	}
}

// contrast returns nil if the chart accepts no decoy.
func (r *Renderer) contrast(ctx context.Context, in chart.Input, actual *chart.Rendering, secrets []string) *Landing {
	for _, decoy := range []secret.Decoy{secret.Neutral, secret.Lookalike} {
		decoyed, err := r.Parser.Render(ctx, withDecoys(in, secrets, decoy), actual.Again())
		if err == nil {
			return landingOf(actual.All(), decoyed.All(), secrets, decoy)
		}
	}
	return nil
}

func withDecoys(in chart.Input, secrets []string, decoy secret.Decoy) chart.Input {
	in.Values, in.Unchecked = decoy.In(in.Values, secrets), true
	return in
}

func landingOf(actual, decoyed []*chart.Object, secrets []string, decoy secret.Decoy) *Landing {
	l := &Landing{fields: map[string][]string{}}
	var actualTrees, decoyedTrees []any
	twins := map[string]map[string]any{}
	for _, o := range unmatched(decoyed, actual) {
		twins[o.ID()] = o.Copy()
		decoyedTrees = append(decoyedTrees, twins[o.ID()])
	}
	for _, o := range unmatched(actual, decoyed) {
		object := o.Copy()
		actualTrees = append(actualTrees, object)
		l.fields[nameOf(o.Ref)] = append(l.fields[nameOf(o.Ref)], differingFields(object, twins[o.ID()])...)
		if twins[o.ID()] == nil {
			// An object that only a secret brings must still be recognised as one.
			decoyedTrees = append(decoyedTrees, []any{"apiVersion", o.APIVersion, "kind", o.Kind, "metadata", "name", "namespace", o.Namespace})
		}
	}
	l.Contrast = secret.Compare(actualTrees, decoyedTrees, secrets, decoy)
	return l
}

// unmatched returns the objects whose text none of the others has.
func unmatched(objects, others []*chart.Object) []*chart.Object {
	texts := map[string]bool{}
	for _, o := range others {
		texts[o.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *chart.Object) bool { return texts[o.Text] })
}

func differingFields(object, twin map[string]any) []string {
	if twin == nil {
		return []string{""}
	}
	var fields []string
	for _, d := range kube.Diff(object, twin) {
		fields = append(fields, d.Field)
	}
	return fields
}
