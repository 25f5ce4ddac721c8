package model_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/internal/sandbox/seam"
	"github.com/eks-slipway/slipway/plan"
)

// forecast is a plan, with the cluster as it was when that was made.
type forecast struct {
	plan.Plan
	text string
	// before holds the objects by their names in a plan, and audited counts the writes until then.
	before  map[string]unstructured.Unstructured
	audited int
}

// kinds are those that the blueprint's charts have, by their resources.
func (s *sequence) kinds() map[schema.GroupVersionResource]string {
	return map[schema.GroupVersionResource]string{
		resource("apps", "deployments"): "Deployment", resource("apps", "statefulsets"): "StatefulSet", resource("", "configmaps"): "ConfigMap",
		resource("", "secrets"): "Secret", resource("", claims): "PersistentVolumeClaim", resource(s.group, "ledgers"): "Ledger",
	}
}

func (s *sequence) snapshot() (map[string]unstructured.Unstructured, error) {
	objects := map[string]unstructured.Unstructured{}
	for kind, name := range s.kinds() {
		for _, namespace := range []string{s.name, s.name + "-b"} {
			items, err := s.list(s.ctx, kind, namespace)
			if err != nil && name != "Ledger" {
				return nil, err
			}
			for _, item := range items {
				objects[name+" "+namespace+"/"+item.GetName()] = item
			}
		}
	}
	return objects, nil
}

// foresee plans the present design. It returns nil for a program whose plans do not tell all, and for a design that is refused.
func (s *sequence) foresee(flags ...string) (*forecast, error) {
	if err := s.write("slipway.yaml", s.design.text(s.name)); err != nil || s.released {
		return nil, err
	}
	output, refusal := s.command(append([]string{"plan", "-o", "json"}, flags...)...).Output()
	s.output = string(output)
	if err := s.checkOutput(); err != nil || refusal != nil {
		return nil, err
	}
	f := &forecast{text: s.output}
	if err := json.Unmarshal(output, &f.Plan); err != nil {
		return nil, err
	}
	writes, err := s.sandbox.Writes(s.ctx, contextName)
	if err != nil {
		return nil, err
	}
	f.audited = len(writes)
	f.before, err = s.snapshot()
	return f, err
}

// checkForecast demands that a run did no more than its plan said. After a failure it may also have rolled back.
func (s *sequence) checkForecast(f *forecast, failed bool) error {
	if f == nil {
		return nil
	}
	if strings.Contains(s.output, "has grown") {
		return &violation{"the plan under the lock was not the one shown", s.output}
	}
	writes, err := s.sandbox.Writes(s.ctx, contextName)
	if err != nil {
		return err
	}
	after, err := s.snapshot()
	if err != nil {
		return err
	}
	for _, w := range writes[f.audited:] {
		if !s.foretold(f, w, after, failed) {
			return &violation{"a write was not in the plan", fmt.Sprintf("%s %s %s/%s\n%s\n%s", w.Verb, w.Resource, w.Namespace, w.Name, f.text, s.output)}
		}
	}
	for name, was := range f.before {
		is := after[name]
		restarted := is.GetUID() == was.GetUID() && !reflect.DeepEqual(podTemplate(was), podTemplate(is))
		if restarted && !f.predicts("restarts "+name+" ") && !failed {
			return &violation{"a restart was not predicted", name + "\n" + f.text}
		}
		if podTemplate(was) != nil && is.GetUID() != was.GetUID() && !f.predicts("stops "+name+" ") && !failed {
			return &violation{"a stop was not predicted", name + "\n" + f.text}
		}
	}
	return nil
}

var (
	recordName = regexp.MustCompile(`^sh\.helm\.release\.v1\.(.+)\.v\d+$`)
	podName    = regexp.MustCompile(`^(.+)-\d+$`)
)

func (s *sequence) foretold(f *forecast, w seam.Write, after map[string]unstructured.Unstructured, failed bool) bool {
	plural, _, _ := strings.Cut(w.Resource, ".")
	record, pod := recordName.FindStringSubmatch(w.Name), podName.FindStringSubmatch(w.Name)
	switch {
	case w.Namespace != "" && strings.TrimSuffix(w.Namespace, "-b") != s.name:
		return plural == "leases"
	case plural == "namespaces":
		return f.changes("namespace/" + w.Name)
	case plural == "customresourcedefinitions":
		return f.names("CustomResourceDefinition " + w.Name)
	case plural == "pods":
		return pod != nil && (failed || f.predicts("restarts StatefulSet "+w.Namespace+"/"+pod[1]+" "))
	case record != nil:
		return f.changes("addon/"+record[1]) || f.changes("release/"+w.Namespace+"/"+record[1])
	}
	for kind, name := range s.kinds() {
		if name += " " + w.Namespace + "/" + w.Name; kind.Resource == plural {
			// As under Helm, a new revision sends its unchanged objects too.
			was, existed := f.before[name]
			return f.names(name) || !f.Empty() && (failed || existed && sameContent(was, after[name]))
		}
	}
	return false
}

func (f *forecast) changes(id string) bool {
	return slices.ContainsFunc(f.Steps, func(step plan.Step) bool { return step.ID == id && step.Action != plan.None })
}

// names reports whether the plan lists an object as changed or as kept, for which it may get other marks.
func (f *forecast) names(object string) bool {
	return slices.Contains(f.Kept, object) || slices.ContainsFunc(f.Steps, func(step plan.Step) bool {
		return slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return c.Object == object })
	})
}

func (f *forecast) predicts(prefix string) bool {
	return slices.ContainsFunc(f.Steps, func(step plan.Step) bool {
		return slices.ContainsFunc(step.Effects, func(effect string) bool { return strings.HasPrefix(effect, prefix) })
	})
}

func podTemplate(object unstructured.Unstructured) map[string]any {
	template, _, _ := unstructured.NestedMap(object.Object, "spec", "template")
	return template
}

func sameContent(a, b unstructured.Unstructured) bool {
	return a.GetUID() == b.GetUID() && reflect.DeepEqual(a.Object["spec"], b.Object["spec"]) && reflect.DeepEqual(a.Object["data"], b.Object["data"]) &&
		reflect.DeepEqual(a.GetLabels(), b.GetLabels())
}
