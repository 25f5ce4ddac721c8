package chart

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Cluster answers a chart's lookups.
type Cluster interface {
	// Lookup returns the object that ref names, if it exists, or all of a kind if ref has no name. Nobody may change them.
	Lookup(ctx context.Context, ref kube.Ref) ([]map[string]any, error)
}

func lookup(ctx context.Context, cluster Cluster, ref kube.Ref) (map[string]any, error) {
	if cluster == nil {
		return map[string]any{}, nil
	}
	objects, err := cluster.Lookup(ctx, ref)
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = runtime.DeepCopyJSON(object)
	}
	switch {
	case ref.Name == "":
		return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind + "List", "items": items}, err
	case len(items) == 0:
		return map[string]any{}, err
	}
	return items[0].(map[string]any), err
}

// UnansweredError is a failure of a render that follows a lookup which found nothing.
type UnansweredError struct {
	Err error
	// Ref is the last such lookup.
	Ref kube.Ref
	// Partial has the chart's crds/ folders and lookups, and a digest of the chart and its values.
	Partial *Rendering
}

func (e *UnansweredError) Error() string { return e.Err.Error() }
func (e *UnansweredError) Unwrap() error { return e.Err }

func unanswered(err error, in Input, out *Rendering, empty []kube.Ref) error {
	if err == nil || len(empty) == 0 {
		return err
	}
	// The values are maps, lists and scalars, which always encode.
	inputs, _ := json.Marshal(append([]any{in.Chart.Digest, in.Values}, patchContents(in.Patches)...))
	partial := &Rendering{CRDs: out.CRDs, Digest: cache.Digest(inputs), Looked: true, Asked: out.Asked}
	return &UnansweredError{Err: err, Ref: empty[len(empty)-1], Partial: partial}
}

// Direct reads the cluster at each lookup.
type Direct struct{ Client *kube.Client }

// Lookup implements Cluster.
func (d Direct) Lookup(ctx context.Context, ref kube.Ref) ([]map[string]any, error) {
	if ref.Name == "" {
		return d.Client.List(ctx, ref, kube.Query{})
	}
	object, err := d.Client.Get(ctx, ref)
	if object == nil {
		return nil, err
	}
	return []map[string]any{object}, err
}

// Snapshot gives each question one answer, so that several renders can be compared.
type Snapshot struct {
	Cluster Cluster
	answers sync.Map
}

// Lookup implements Cluster.
func (s *Snapshot) Lookup(ctx context.Context, ref kube.Ref) ([]map[string]any, error) {
	if known, ok := s.answers.Load(ref); ok {
		return known.([]map[string]any), nil
	}
	objects, err := s.Cluster.Lookup(ctx, ref)
	if err == nil {
		s.answers.Store(ref, objects)
	}
	return objects, err
}

// Known returns the answer that a question has had, if any.
func (s *Snapshot) Known(ref kube.Ref) []map[string]any {
	answer, _ := s.answers.Load(ref)
	objects, _ := answer.([]map[string]any)
	return objects
}

// Forget drops the answers that may hold some objects.
func (s *Snapshot) Forget(objects []*Object) {
	for ref := range s.answers.Range {
		if slices.ContainsFunc(objects, func(o *Object) bool { return o.Answers(ref.(kube.Ref)) }) {
			s.answers.Delete(ref)
		}
	}
}

// Answers reports whether a lookup would find the object.
func (o *Object) Answers(asked kube.Ref) bool {
	placed := o.Namespace == "" || o.Namespace == asked.Namespace || asked.Namespace+asked.Name == ""
	return o.Is(asked.Group(), asked.Kind) && placed && (asked.Name == "" || asked.Name == o.Name)
}

// View is a cluster as it was or will be.
type View struct {
	Cluster Cluster
	// Hidden says which objects are taken not to exist. It may be nil.
	Hidden func(live map[string]any) bool
	// Coming are about to be applied. Returning are put back if they are missing.
	Coming, Returning []*Object
}

// Lookup implements Cluster.
func (v View) Lookup(ctx context.Context, ref kube.Ref) ([]map[string]any, error) {
	objects, err := v.Cluster.Lookup(ctx, ref)
	objects = slices.DeleteFunc(slices.Clone(objects), func(live map[string]any) bool { return v.Hidden != nil && v.Hidden(live) })
	for n, o := range slices.Concat(v.Coming, v.Returning) {
		if !o.Answers(ref) {
			continue
		}
		i := slices.IndexFunc(objects, func(live map[string]any) bool { return kube.RefOf(live).ID() == o.ID() })
		switch {
		case i < 0:
			objects = append(objects, kube.AsStored(o.Copy()))
		case n < len(v.Coming):
			objects[i] = applied(objects[i], kube.AsStored(o.Copy()))
		}
	}
	return objects, err
}

// applied returns a live object with the fields of another.
func applied(live, want map[string]any) map[string]any {
	live = runtime.DeepCopyJSON(live)
	for key, value := range want {
		inner, isMap := value.(map[string]any)
		if existing := kube.Map(live, key); isMap && existing != nil {
			value = applied(existing, inner)
		}
		live[key] = value
	}
	return live
}

// Omitted returns those of some objects that the chart has looked up, and then left out because they exist.
func (r *Rendering) Omitted(objects []*Object) []*Object {
	return slices.DeleteFunc(Without(objects, r.All()), func(o *Object) bool {
		return !slices.ContainsFunc(r.Asked, func(ref kube.Ref) bool { return ref.Name != "" && o.Answers(ref) })
	})
}
