package chart

import (
	"encoding/json"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/internal/kube"
)

// appendItems adds the items of a list. As in Helm, the list's annotations decide whether they are hooks, and their own do not.
func appendItems(objects []*Object, list *Object) ([]*Object, error) {
	for _, item := range kube.Items(list.Data, "items") {
		inheritFromList(item, list)
		// The item was decoded from JSON.
		data, _ := json.Marshal(item)
		text, err := yaml.JSONToYAML(data)
		if err != nil {
			return nil, err
		}
		parsed, err := appendObject(nil, list.File, string(text), data)
		if err != nil {
			return nil, err
		}
		for _, o := range parsed {
			o.Hook = hookOfItem(o, list)
		}
		objects = append(objects, parsed...)
	}
	return objects, nil
}

// inheritFromList gives an item the type of a list such as ConfigMapList, and the annotations by which a live hook is known.
func inheritFromList(item map[string]any, list *Object) {
	if kube.Text(item, "apiVersion") == "" && kube.Text(item, "kind") == "" {
		item["apiVersion"], item["kind"] = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	if hookOf(list) == nil {
		return
	}
	for key, value := range kube.Map(list.Data, "metadata", "annotations") {
		if strings.HasPrefix(key, helmrelease.HookAnnotation) {
			kube.Ensure(item, "metadata", "annotations")[key] = value
		}
	}
}

// hookOfItem returns the list's hook with only one item. It keeps the list's name, by which Helm orders hooks.
func hookOfItem(item, list *Object) *helmrelease.Hook {
	hook := hookOf(list)
	if hook == nil {
		return nil
	}
	// All of it was decoded from JSON.
	text, _ := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "metadata": list.Data["metadata"], "items": []json.RawMessage{item.JSON}})
	hook.Kind, hook.Manifest = item.Kind, string(text)
	return hook
}
