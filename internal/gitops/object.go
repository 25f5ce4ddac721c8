package gitops

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// Object is a raw Kubernetes object.
type Object = map[string]any

// The marks on all that Slipway gives an engine.
const (
	// clusterLabel tells apart the clusters that one owner has in a hub.
	clusterLabel = "slipway.dev/gitops-cluster"
	// StepAnnotation holds the id of the step that the object belongs to.
	StepAnnotation = "slipway.dev/step"
	// DigestAnnotation covers the object's content, and its chart if the repository carries that.
	DigestAnnotation = "slipway.dev/digest"
)

// Selector returns the label selector for all that a blueprint has given an engine.
func Selector(b *blueprint.Blueprint) string {
	return kube.OwnerLabel + "=" + labelValue(b.Owner) + "," + clusterLabel + "=" + labelValue(b.Name)
}

// object returns an object in the engine's namespace, with the types that a decoded one has.
func (d *Delivery) object(step graph.ID, apiVersion, kind, name string, body Object) Object {
	body["apiVersion"], body["kind"] = apiVersion, kind
	metadata := kube.Ensure(body, "metadata")
	metadata["name"], metadata["namespace"] = name, d.Namespace
	maps.Copy(kube.Ensure(metadata, "labels"), Object{kube.OwnerLabel: labelValue(d.b.Owner), clusterLabel: labelValue(d.b.Name)})
	kube.Ensure(metadata, "annotations")[StepAnnotation] = step.String()
	var out Object
	_ = utiljson.Unmarshal(encode(body), &out)
	return out
}

func (d *Delivery) secret(name string, labels Object, data map[string]string) Object {
	encoded := Object{}
	for key, value := range data {
		if value != "" {
			encoded[key] = base64.StdEncoding.EncodeToString([]byte(value))
		}
	}
	return d.object(SetupStep(), "v1", "Secret", name, Object{"metadata": Object{"labels": labels}, "type": "Opaque", "data": encoded})
}

// Digest returns the digest of the item's objects, as the last of them has it.
func (i *Item) Digest() string { return Annotation(i.Main(), DigestAnnotation) }

// seal sets an item's objects, and marks the last with a digest of them all.
func (i *Item) seal(objects ...Object) {
	i.Objects = objects
	chart := ""
	if i.chart != nil {
		chart = i.chart.Digest
	}
	annotate(i.Main(), DigestAnnotation, shortHash(string(encode(objects))+chart, 16))
}

func annotate(object Object, key, value string) {
	kube.Ensure(object, "metadata", "annotations")[key] = value
}

// annotating returns the patch that sets an annotation, or removes it if value is nil.
func annotating(key string, value any) Object {
	return Object{"metadata": Object{"annotations": Object{key: value}}}
}

// present drops empty fields. A server drops them too, and a parent would then see a difference for ever.
func present(fields Object) Object {
	maps.DeleteFunc(fields, func(_ string, value any) bool {
		switch string(encode(value)) {
		case "null", `""`, "false", "{}", "[]":
			return true
		}
		return false
	})
	return fields
}

// encode cannot fail: values have been through JSON before, and the rest is made here.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func toYAML(value any) string { return yamldoc.FromJSON(encode(value)) }

func valuesText(values map[string]any) string {
	if len(values) == 0 {
		return ""
	}
	return toYAML(values)
}

func shortHash(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:length]
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// objectName returns a name that can also be a label's value, as both engines need.
// A hash keeps apart names that had to be changed.
func objectName(text string) string {
	name := strings.ReplaceAll(text, "/", "-")
	if len(validation.IsDNS1123Label(name)) == 0 {
		return name
	}
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), validation.DNS1123LabelMaxLength-9)], "-") + "-" + shortHash(text, 8)
}

// labelValue shortens any text as an owner is shortened.
func labelValue(text string) string { return kube.OwnerValue(text) }

// Annotation returns one of an object's annotations.
func Annotation(object Object, key string) string {
	return kube.Text(object, "metadata", "annotations", key)
}

// Readable returns a copy of an object to show differences of: without the digest, and with an Application's values parsed.
func Readable(object Object) Object {
	object = runtime.DeepCopyJSON(object)
	delete(kube.Map(object, "metadata", "annotations"), DigestAnnotation)
	var values Object
	if chart := kube.Map(object, "spec", "source", "helm"); chart["values"] != nil && yaml.Unmarshal([]byte(kube.Text(chart, "values")), &values) == nil {
		chart["values"] = values
	}
	return object
}
