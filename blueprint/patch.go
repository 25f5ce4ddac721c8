package blueprint

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/suggest"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// Patch changes some of an add-on's objects, as an item of Kustomize's patches does.
type Patch struct {
	// Patch is a strategic merge patch or a JSON patch, as text or written in place.
	Patch any `json:"patch,omitempty"`
	// Target selects the objects. Without it, a strategic merge patch changes the object that it names.
	Target *PatchTarget `json:"target,omitempty"`

	// path is the item's place in the blueprint, and at its line.
	path []string
	at   diag.Position
}

// Position returns where a patch was written. Expand fills it in.
func (p Patch) Position() diag.Position { return p.at }

// PatchTarget selects the objects that meet all of its fields.
// The first five are regular expressions, which must match the whole text.
type PatchTarget struct {
	// Group is the API group, such as apps.
	Group string `json:"group,omitempty"`
	// Version is the API version without its group, such as v1.
	Version string `json:"version,omitempty"`
	// Kind is a kind, such as Deployment.
	Kind string `json:"kind,omitempty"`
	// Name is the object's name.
	Name string `json:"name,omitempty"`
	// Namespace is the one that the object goes to, whether or not the chart writes it out.
	Namespace string `json:"namespace,omitempty"`
	// LabelSelector has kubectl's form, such as "tier=web,!canary".
	LabelSelector string `json:"labelSelector,omitempty"`
	// AnnotationSelector has the same form, and reads annotations.
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// patches parses the patches that are text, with an item for each document, and then replaces references.
func (r *references) patches(written []Patch, field []string) []Patch {
	var out []Patch
	for i, p := range written {
		p.path = under(field, strconv.Itoa(i))
		p.at = r.b.Position(p.path...)
		for _, body := range r.patchBodies(p) {
			p.Patch = body
			out = append(out, p)
		}
	}
	return out
}

func (r *references) patchBodies(p Patch) []any {
	at := r.b.Position(under(p.path, "patch")...)
	text, isText := p.Patch.(string)
	if _, isReference := expr.Whole(strings.TrimSpace(text)); isText && !isReference {
		bodies := r.parsePatch(text, at, true)
		for i, body := range bodies {
			bodies[i] = r.patchTree(body, func(...string) diag.Position { return at })
		}
		return bodies
	}
	if isText {
		p.Patch = strings.TrimSpace(text)
	}
	body := r.patchTree(p.Patch, func(sub ...string) diag.Position { return r.b.Position(under(p.path, sub...)...) })
	if text, isText := body.(string); isText {
		return r.parsePatch(text, at, false)
	}
	return []any{body}
}

func (r *references) patchTree(body any, at func(path ...string) diag.Position) any {
	return r.tree(map[string]any{"patch": body}, scope{secrets: true}, at)["patch"]
}

// parsePatch returns the documents of a text. An empty text has one that is nil, for validation to refuse.
func (r *references) parsePatch(text string, at diag.Position, hasReferences bool) []any {
	docs, err := yamldoc.ParseAll(at.File, []byte(text))
	if findings, failed := errors.AsType[diag.Findings](err); failed {
		for _, f := range findings {
			r.findings = append(r.findings, diag.Errorf(f.Code, at, "line %d of the patch: %s", f.Line, f.Message).WithFix("%s", f.Fix))
		}
		return nil
	}
	if len(docs) == 0 {
		return []any{nil}
	}
	bodies := make([]any, len(docs))
	for i, doc := range docs {
		eachScalar(doc, func(n *yamldoc.Node) {
			if hasReferences {
				r.typeAsWritten(n)
			}
			// Kustomize reads a strategic merge patch as YAML 1.2, in which "on" and "yes" are text.
			if _, isBool := yamldoc.Bool(n.Text); isBool && doc.Kind == yamldoc.Map {
				n.Plain = n.Plain && slices.Contains([]string{"true", "false"}, strings.ToLower(n.Text))
			}
		})
		bodies[i] = doc.Value()
	}
	return bodies
}

// typeAsWritten lets the quotes decide the type of a reference that is a whole value, since no template will convert it.
// In quotes it is text. Without them, an environment variable may be a number or a switch.
func (r *references) typeAsWritten(n *yamldoc.Node) {
	reference, whole := expr.Whole(n.Text)
	if !whole || n.Plain && !strings.HasPrefix(reference, "env.") {
		return
	}
	// What fails here is reported when the tree is expanded.
	text, err := r.in(scope{secrets: true}).Text(n.Text)
	if err == nil {
		n.Text = strings.ReplaceAll(text, "${{", "$${{")
	}
}

func eachScalar(n *yamldoc.Node, visit func(*yamldoc.Node)) {
	if n.Kind == yamldoc.Scalar {
		visit(n)
	}
	for _, item := range n.Items {
		eachScalar(item, visit)
	}
	for _, f := range n.Fields {
		eachScalar(f.Key, visit)
		eachScalar(f.Value, visit)
	}
}

func (v *validator) patch(p Patch) {
	if p.Target != nil {
		v.patchTarget(under(p.path, "target"), *p.Target)
	}
	path := under(p.path, "patch")
	fields, isMerge := p.Patch.(map[string]any)
	operations, isJSON := p.Patch.([]any)
	metadata, _ := fields["metadata"].(map[string]any)
	switch {
	case !isMerge && !isJSON && p.Patch != nil:
		v.fail(path, "is neither a strategic merge patch nor a JSON patch", "write the patch itself here, and not a file's name: part of an object, or a list of operations")
	case len(fields)+len(operations) == 0:
		v.fail(path, "is empty", "write part of an object, or a list of operations")
	case isJSON && p.Target == nil:
		v.fail(path, "is a JSON patch with no target", "add a target beside it, such as {kind: Deployment, name: web}")
	case fields["op"] != nil && fields["path"] != nil:
		v.fail(path, "is one operation, where a JSON patch is a list of them", `start it with "- "`)
	case fields["target"] != nil && fields["kind"] == nil:
		v.fail(path, "holds its own target", "indent target as far as patch")
	case fields["metadata"] != nil && metadata == nil:
		v.fail(path, "has metadata that is not a map", `write "key: value" lines indented below metadata`)
	case isMerge && p.Target == nil && (!isName(fields["kind"]) || !isName(metadata["name"])):
		v.fail(path, "names no object", "give it kind and metadata.name, or add a target beside it")
	}
	for i, operation := range operations {
		v.patchOperation(under(path, strconv.Itoa(i)), operation)
	}
}

func isName(value any) bool {
	text, _ := value.(string)
	return text != ""
}

func (v *validator) patchOperation(path []string, operation any) {
	known := []string{"add", "remove", "replace", "move", "copy", "test"}
	fields, _ := operation.(map[string]any)
	op, _ := fields["op"].(string)
	_, hasValue := fields["value"]
	switch {
	case op == "":
		v.fail(path, "is not an operation", "write it as {op: replace, path: /spec/replicas, value: 2}")
	case !slices.Contains(known, op):
		v.fail(path, "has the unknown op "+strconv.Quote(op), suggest.Fix(op, known))
	case !isPointer(fields["path"]):
		v.fail(path, "has no path that starts with /", "write one such as /spec/replicas, with ~1 for a / inside a key")
	case !hasValue && slices.Contains([]string{"add", "replace", "test"}, op):
		v.fail(path, "has no value", "add the value, which "+op+" needs")
	case !isPointer(fields["from"]) && slices.Contains([]string{"move", "copy"}, op):
		v.fail(path, "has no from that starts with /", "add the path to "+op+" from")
	}
}

func isPointer(value any) bool {
	text, isText := value.(string)
	return isText && (text == "" || text[0] == '/')
}

func (v *validator) patchTarget(path []string, t PatchTarget) {
	for field, pattern := range map[string]string{"group": t.Group, "version": t.Version, "kind": t.Kind, "name": t.Name, "namespace": t.Namespace} {
		if _, err := regexp.Compile(pattern); err != nil {
			v.fail(under(path, field), "is not a regular expression: "+strings.TrimPrefix(err.Error(), "error parsing regexp: "), `write the text itself, with ".*" for any part`)
		}
	}
	for field, selector := range map[string]string{"labelSelector": t.LabelSelector, "annotationSelector": t.AnnotationSelector} {
		if _, err := labels.Parse(selector); err != nil {
			v.fail(under(path, field), "is not a selector: "+err.Error(), `write it as for kubectl, such as "tier=web,!canary"`)
		}
	}
}
