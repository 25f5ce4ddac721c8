package gitops

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
)

// rule is an item of an Application's ignoreDifferences.
type rule struct {
	Group     string   `json:"group,omitempty"`
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace,omitempty"`
	Name      string   `json:"name,omitempty"`
	Pointers  []string `json:"jsonPointers,omitempty"`
	Queries   []string `json:"jqPathExpressions,omitempty"`
}

func ruleFor(ref kube.Ref, pointers ...string) rule {
	return rule{Group: ref.Group(), Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Pointers: pointers}
}

func (r rule) matches(ref kube.Ref) bool {
	return ref.Is(r.Group, r.Kind) && (r.Name == "" || r.Name == ref.Name) && (r.Namespace == "" || r.Namespace == ref.Namespace)
}

// Generated is a field that each render fills anew, and that Argo CD therefore leaves as it is.
type Generated struct {
	Object *chart.Object
	Path   []string
	// Inputs is a digest of all in the field that is not random.
	Inputs string
}

// ignoreRules returns the catalog's rules and those that follow from the objects.
func ignoreRules(u *render.Unit) []rule {
	var rules []rule
	names := strings.NewReplacer("${{ addon.release }}", u.Release, "${{ addon.namespace }}", u.Namespace)
	for _, listed := range u.Part.Ignore {
		r := rule{Group: listed.Group, Kind: listed.Kind, Name: names.Replace(listed.Name), Pointers: listed.JSONPointers, Queries: listed.JQPathExpressions}
		if slices.ContainsFunc(u.All(), func(o *chart.Object) bool { return r.matches(o.Ref) }) {
			rules = append(rules, r)
		}
	}
	for _, o := range u.Objects {
		if pointers := controlled(u, o); len(pointers) > 0 {
			rules = append(rules, ruleFor(o.Ref, pointers...))
		}
	}
	return rules
}

// ignoreGenerated notes the fields of an item that differ between two renders, and adds rules for them.
func (d *Delivery) ignoreGenerated(ctx context.Context, item *Item) diag.Findings {
	u := item.Unit
	if !u.Random {
		return nil
	}
	again, err := chart.Parser{}.Render(ctx, u.Input, chart.Real(nil))
	if err != nil {
		return u.Explain(err)
	}
	again.Settle(u.Namespace, d.result.Kinds)
	var findings diag.Findings
	for _, o := range u.Objects {
		i := slices.IndexFunc(again.Objects, func(other *chart.Object) bool { return other.ID() == o.ID() })
		if i < 0 {
			f := u.Warningf(diag.GitOpsDiffers, "a %s has a random name, so Argo CD replaces it whenever it renders the chart", o.Kind).WithFix("%s", orDirect(u, "set the name under values"))
			f.ChartFile = o.File
			findings = append(findings, f)
			continue
		}
		var pointers []string
		for _, path := range chart.Differing(o, again.Objects[i]) {
			item.Generated = append(item.Generated, Generated{o, path, shortHash(string(encode(chart.At(o.Copy(), path))), 32)})
			pointers = append(pointers, Pointer(path))
			// Argo CD compares a Secret's data, but applies its stringData, which would win.
			if o.Is("", "Secret") && path[0] == "stringData" {
				pointers = append(pointers, Pointer(append([]string{"data"}, path[1:]...)))
			}
		}
		if len(pointers) > 0 {
			item.ignored = append(item.ignored, ruleFor(o.Ref, pointers...))
		}
	}
	return findings
}

// controlled returns the fields that a chart sets and a controller then changes.
func controlled(u *render.Unit, o *chart.Object) []string {
	var pointers []string
	scaled := slices.ContainsFunc(u.Objects, func(scaler *chart.Object) bool {
		target := kube.Map(scaler.Data, "spec", "scaleTargetRef")
		return scaler.Is("autoscaling", "HorizontalPodAutoscaler") && scaler.Namespace == o.Namespace && target["kind"] == o.Kind && target["name"] == o.Name
	})
	if scaled && kube.Field(o.Data, "spec", "replicas") != nil {
		pointers = append(pointers, "/spec/replicas")
	}
	if kube.Field(o.Data, "aggregationRule") != nil {
		pointers = append(pointers, "/rules")
	}
	if data := kube.Map(o.Data, "data"); o.Is("", "Secret") {
		// An empty key is a place for a controller to put its certificate.
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if kube.Text(data, key) == "" {
				pointers = append(pointers, Pointer([]string{"data", key}))
			}
		}
	}
	for i, webhook := range kube.Items(o.Data, "webhooks") {
		// Charts write an empty bundle, or an encoded line break, for an injector to replace.
		if bundle, set := kube.Map(webhook, "clientConfig")["caBundle"]; set && (bundle == nil || bundle == "" || bundle == "Cg==") {
			pointers = append(pointers, "/webhooks/"+strconv.Itoa(i)+"/clientConfig/caBundle")
		}
	}
	return pointers
}

// Pointer returns the JSON pointer to a field.
func Pointer(path []string) string {
	var text strings.Builder
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	for _, key := range path {
		text.WriteString("/" + escape.Replace(key))
	}
	return text.String()
}

// pointersOf returns a rule's fields in one object as JSON pointers, which are all that Flux takes.
// It follows queries of the form .a[]?.b, and stops at the first part that it cannot follow.
func (r rule) pointersOf(object Object) []string {
	pointers := slices.Clone(r.Pointers)
	var walk func(at Object, path, rest []string)
	walk = func(at Object, path, rest []string) {
		if len(rest) == 0 || strings.ContainsAny(strings.TrimSuffix(rest[0], "[]"), `[]|(" `) {
			if len(path) > 0 {
				pointers = append(pointers, Pointer(path))
			}
			return
		}
		key, each := strings.CutSuffix(rest[0], "[]")
		path = append(slices.Clip(path), key)
		if !each {
			walk(kube.Map(at, key), path, rest[1:])
			return
		}
		for i, item := range kube.Items(at, key) {
			walk(item, append(slices.Clip(path), strconv.Itoa(i)), rest[1:])
		}
	}
	for _, query := range r.Queries {
		walk(object, nil, strings.Split(strings.ReplaceAll(strings.TrimPrefix(query, "."), "?", ""), "."))
	}
	return pointers
}
