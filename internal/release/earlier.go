package release

import (
	"context"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Earlier is what a release's current revisions hold.
type Earlier struct {
	// Records are oldest first, and Good is the last deployed one among them, or nil.
	Records []*Record
	Good    *Record
	// Objects and Hooks are those of all the records, the newest of each.
	Objects, Hooks []*chart.Object
	// Held are the Secrets with generated values that the chart renders only until they exist.
	Held []*chart.Object
}

// Earlier reads a release's current revisions.
func (r *Manager) Earlier(ctx context.Context, h History) (*Earlier, error) {
	e := &Earlier{}
	for _, revision := range h.Current() {
		record, err := r.Read(ctx, h, revision)
		if err != nil {
			return nil, err
		}
		objects, hooks, err := r.Stored(record)
		if err != nil {
			return nil, err
		}
		e.Records = append(e.Records, record)
		e.Objects, e.Hooks = append(chart.Without(e.Objects, objects), objects...), append(chart.Without(e.Hooks, hooks), hooks...)
		if revision.Number == h.Good().Number {
			e.Good = record
		}
		if record.Note == nil {
			continue
		}
		held, err := r.Parser.Parse("", strings.Join(record.Note.Held, "\n---\n"))
		if err != nil {
			return nil, err
		}
		chart.Settle(held, record.Namespace, r.Kinds)
		e.Held = append(chart.Without(e.Held, held), held...)
	}
	e.Held = chart.Without(e.Held, e.Objects)
	return e, nil
}

// Owned returns all objects that the revisions have put into the cluster.
func (e *Earlier) Owned() []*chart.Object { return slices.Concat(e.Objects, e.Held, e.Hooks) }

func (e *Earlier) rendered() []*chart.Object { return slices.Concat(e.Objects, e.Hooks) }

// restorable returns the Secrets and ConfigMaps that come back as they were if someone deletes them.
func (e *Earlier) restorable() []*chart.Object {
	return filter(slices.Concat(e.Objects, e.Held, e.lastingHooks()), func(o *chart.Object) bool { return holdsValues(o.Ref) })
}

// Last returns the newest record, or nil.
func (e *Earlier) Last() *Record {
	if len(e.Records) == 0 {
		return nil
	}
	return e.Records[len(e.Records)-1]
}

// RanHooks reports whether the last revision was deployed, and had all these hooks as they are now.
func (e *Earlier) RanHooks(hooks []*chart.Object) bool {
	return e.Good != nil && e.Good == e.Last() && !slices.ContainsFunc(hooks, func(o *chart.Object) bool {
		old := find(e.Hooks, o.ID())
		return old == nil || string(old.JSON) != string(o.JSON)
	})
}

// Stale returns what a new revision leaves behind: its predecessors' objects, and those of their hooks that must be kept.
func (e *Earlier) Stale(next *chart.Rendering) []*chart.Object {
	kept := filter(chart.Without(e.Hooks, e.Objects), (*chart.Object).Kept)
	return chart.Without(slices.Concat(e.Objects, kept), next.All())
}

// Shipped returns the CRDs in the crds/ folders of a release's chart. A record that has no note holds only the top chart's.
func (r *Manager) Shipped(e *Earlier) []kube.Ref {
	var names []string
	for _, record := range e.Records {
		if record.Note != nil {
			names = append(names, record.Note.CRDs...)
		}
		for _, file := range record.Chart.CRDObjects() {
			// A file that does not parse was never applied.
			objects, _ := r.Parser.Parse(file.Filename, string(file.File.Data))
			names = append(names, chart.CRDNames(objects)...)
		}
	}
	var refs []kube.Ref
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		refs = append(refs, kube.CRD(name))
	}
	return refs
}

func find(objects []*chart.Object, id string) *chart.Object {
	if i := slices.IndexFunc(objects, func(o *chart.Object) bool { return o.ID() == id }); i >= 0 {
		return objects[i]
	}
	return nil
}

// filter returns a new slice of the items that pass a test.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func idsOf(objects []*chart.Object) []string {
	var ids []string
	for _, o := range objects {
		ids = append(ids, o.ID())
	}
	return ids
}

func copies(objects []*chart.Object) []*chart.Object {
	copied := make([]*chart.Object, len(objects))
	for i, o := range objects {
		copied[i] = new(*o)
	}
	return copied
}
