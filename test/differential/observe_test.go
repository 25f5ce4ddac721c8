package differential_test

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/eks-slipway/slipway/internal/sandbox/seam"
)

// observation is what a step did.
type observation struct {
	failure error
	// facts is a tree of all that is compared.
	facts map[string]any
}

func (s *side) observe(ctx context.Context, do action) (observation, error) {
	before, err := s.writes(ctx)
	if err != nil {
		return observation{}, err
	}
	failure := do(ctx, s)
	after, err := s.writes(ctx)
	if err != nil {
		return observation{}, err
	}
	live, err := s.live(ctx, ofCharts(after[s.first:]))
	if err != nil {
		return observation{}, err
	}
	history, err := s.history()
	facts := map[string]any{"failed": failure != nil, "writes": course(ofCharts(after[len(before):])), "live": live, "revision": history}
	return observation{failure, facts}, err
}

// ofCharts leaves out the writes to records and to Slipway's lock.
func ofCharts(writes []seam.Write) []seam.Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w seam.Write) bool {
		return strings.HasPrefix(w.Name, "sh.helm.release.") || w.Resource == "leases" || strings.HasPrefix(w.Resource, "selfsubject")
	})
}

// deletionOrder is the row by which deletions that follow each other are compared in any order.
const deletionOrder = "Order of deletions"

// course tells writes in order: each hook by its name, other objects by their kind, and deletions with a minus.
// The charts begin each hook's name with "hook-".
func course(writes []seam.Write) []string {
	var told []string
	deleting := 0
	for _, w := range writes {
		word := w.Resource
		if strings.HasPrefix(w.Name, "hook-") {
			word = generatedSuffix.ReplaceAllString(w.Name, "$1")
		}
		if w.Verb != "delete" {
			told = append(told, word)
			deleting = len(told)
			continue
		}
		told = append(told, "-"+word)
		slices.Sort(told[deleting:])
	}
	return slices.Compact(told)
}

var generatedSuffix = regexp.MustCompile(`(generated-)\w{5}$`)

// live returns each object that was ever written and still exists.
func (s *side) live(ctx context.Context, writes []seam.Write) (map[string]any, error) {
	objects, asked := map[string]any{}, map[string]bool{}
	mapper := s.connect(s.namespace).mapper
	for _, w := range writes {
		if w.Resource == "namespaces" {
			w.Namespace = ""
		}
		key := path.Join(w.Resource, strings.TrimPrefix(w.Namespace, s.namespace), w.Name)
		if asked[key] {
			continue
		}
		asked[key] = true
		resources, err := mapper.ResourcesFor(schema.GroupVersionResource{Resource: w.Resource})
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		object, err := s.objects.Resource(resources[0]).Namespace(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("read %s: %w", key, err)
		case object.GetDeletionTimestamp() == nil:
			objects[key] = withoutChance(object)
		}
	}
	return objects, nil
}

// withoutChance drops what the control plane fills in by chance or in its own time. Of the field managers it keeps those that apply.
func withoutChance(object *unstructured.Unstructured) map[string]any {
	var appliers []string
	for _, entry := range object.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			appliers = append(appliers, entry.Manager)
		}
	}
	fields := []string{"status", "metadata uid", "metadata resourceVersion", "metadata creationTimestamp", "metadata managedFields"}
	fields = append(fields, map[string][]string{
		"Service":    {"spec clusterIP", "spec clusterIPs"},
		"Pod":        {"spec nodeName", "metadata labels topology.kubernetes.io/zone"},
		"Deployment": {"metadata generation", "metadata annotations deployment.kubernetes.io/revision"},
		"Job": {
			"spec selector", "metadata labels controller-uid", "metadata labels batch.kubernetes.io/controller-uid",
			"spec template metadata labels controller-uid", "spec template metadata labels batch.kubernetes.io/controller-uid",
		},
	}[object.GetKind()]...)
	for _, field := range fields {
		unstructured.RemoveNestedField(object.Object, strings.Fields(field)...)
	}
	for _, key := range []string{"labels", "annotations"} {
		// Each one that differs then gets a line of its own.
		metadata := object.Object["metadata"].(map[string]any)
		if metadata[key] == nil {
			metadata[key] = map[string]any{}
		}
	}
	object.Object["appliers"] = strings.Join(slices.Sorted(slices.Values(appliers)), " ")
	return object.Object
}
