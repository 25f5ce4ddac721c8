package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/internal/cache"
	"github.com/eks-slipway/slipway/internal/kube"
)

// FileError is a fault in one file of a chart.
type FileError struct {
	File string
	Err  error
}

func (e *FileError) Error() string { return e.File + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Parser turns YAML into objects. Parsing large CRDs is most of a render's time,
// so their JSON is kept in CacheDir, if that is set.
type Parser struct{ CacheDir string }

// Parse returns the objects of a file.
func (p Parser) Parse(file, text string) ([]*Object, error) {
	var objects []*Object
	// This splits where Helm does, without the cost of a regular expression.
	for doc := range strings.SplitAfterSeq("\n"+strings.TrimLeftFunc(text, unicode.IsSpace), "\n---") {
		if strings.HasSuffix(doc, "\n---") {
			doc = strings.TrimSuffix(doc, "---")
		}
		doc, from := strings.TrimLeftFunc(doc, unicode.IsSpace), file
		// A stored manifest names each object's file in a comment.
		if rest, named := strings.CutPrefix(doc, "# Source: "); named && file == "" {
			from, doc, _ = strings.Cut(rest, "\n")
		}
		if doc == "" {
			continue
		}
		if !strings.HasSuffix(doc, "\n") {
			doc += "\n"
		}
		data, err := p.toJSON(doc)
		if err == nil {
			objects, err = appendObject(objects, from, doc, data)
		}
		if err != nil {
			return nil, &FileError{from, err}
		}
	}
	return objects, nil
}

const (
	cacheFrom = 8 << 10
	crdKind   = "kind: CustomResourceDefinition"
)

func (p Parser) toJSON(doc string) ([]byte, error) {
	// Only CRDs are kept, since any other object may hold a secret.
	if len(doc) < cacheFrom || !strings.Contains(doc, "\n"+crdKind) && !strings.HasPrefix(doc, crdKind) {
		return yaml.YAMLToJSON([]byte(doc))
	}
	entry := cache.Dir(p.CacheDir).Entry("crds", strings.TrimSpace(doc))
	if data, ok := entry.Get(); ok {
		return data, nil
	}
	data, err := yaml.YAMLToJSON([]byte(doc))
	if err == nil {
		entry.Put(data)
	}
	return data, err
}

// fromYAML returns Helm's template function of that name for one render, with the cache and a memory of its last text.
// Istio's chart passes each of its CRDs through it twice.
func (p Parser) fromYAML() func(string) map[string]any {
	var last string
	var data []byte
	return func(text string) map[string]any {
		if text != last || data == nil {
			last = text
			// All but a map is left to Helm's own call below.
			data, _ = p.toJSON(text)
		}
		values := map[string]any{}
		if !bytes.HasPrefix(data, []byte("{")) || json.Unmarshal(data, &values) != nil {
			if err := yaml.Unmarshal([]byte(text), &values); err != nil {
				values["Error"] = err.Error()
			}
		}
		return values
	}
}

func appendObject(objects []*Object, file, text string, data []byte) ([]*Object, error) {
	if string(data) == "null" {
		return objects, nil
	}
	if data[0] != '{' {
		return nil, errors.New("it holds text that is not a Kubernetes object")
	}
	o := &Object{File: file, Text: text, JSON: data}
	var err error
	// The converter sorts keys, so a CRD starts like this.
	if bytes.HasPrefix(data, []byte(`{"apiVersion":"apiextensions.k8s.io/`)) && !bytes.Contains(data[:min(len(data), 80)], []byte(`"items"`)) {
		o.JSON = withoutPatchHints(data)
		err = o.decodeDefinition()
	} else {
		err = utiljson.Unmarshal(data, &o.Data)
	}
	if err != nil {
		return nil, err
	}
	o.Ref = kube.RefOf(o.Data)
	if _, isList := o.Data["items"]; isList && strings.HasSuffix(o.Kind, "List") {
		return appendItems(objects, o)
	}
	if o.APIVersion == "" || o.Kind == "" {
		return nil, fmt.Errorf("an object needs both apiVersion and kind, and this one has %q and %q", o.APIVersion, o.Kind)
	}
	o.Hook = hookOf(o)
	return append(objects, o), nil
}

// patchHint is a key that comes into a CRD with a schema copied from Kubernetes' own OpenAPI, as in Agones.
// In JSON a quote inside a string is escaped, so this matches no description.
var patchHint = regexp.MustCompile(`,"x-kubernetes-patch-(?:strategy|merge-key)":"[\w,]*"`)

// withoutPatchHints drops what a create or an update would drop, and a server-side apply refuses.
func withoutPatchHints(crd []byte) []byte {
	if !bytes.Contains(crd, []byte("x-kubernetes-patch-")) {
		return crd
	}
	return patchHint.ReplaceAll(crd, nil)
}

func (o *Object) decodeDefinition() error {
	var head struct {
		APIVersion string         `json:"apiVersion"`
		Kind       string         `json:"kind"`
		Metadata   map[string]any `json:"metadata"`
		kube.Definition
	}
	// A field of the wrong type is for the checks to report, with the API server's words.
	err := json.Unmarshal(o.JSON, &head)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return err
	}
	o.Data = map[string]any{"apiVersion": head.APIVersion, "kind": head.Kind, "metadata": head.Metadata}
	if head.Kind == "CustomResourceDefinition" {
		o.Definition = &head.Definition
	}
	return nil
}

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
