// Package validate says what an API server would answer to the server-side apply of a new object,
// by running the server's own decoding, defaulting and validation.
package validate

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/klog/v2"
)

// Cause is the sort of a problem.
type Cause int

// The causes.
const (
	// Invalid is a value that breaks a rule.
	Invalid Cause = iota
	// Unknown is a field that the kind does not have.
	Unknown
	// WrongType is a value of another type than the field's.
	WrongType
	// Missing is a required field without a value.
	Missing
	// Duplicate is a list with two items that have the same key.
	Duplicate
	// Null is a null in a field of a custom resource that cannot hold one.
	Null
)

// Problem is one reason for which a server refuses an object.
type Problem struct {
	Cause Cause
	// Field is a path such as spec.ports[0].name, or empty for the whole object.
	Field string
	// Detail says what is wrong with the field.
	Detail string
	// Known are the fields that exist beside an unknown one.
	Known []string
	// Doubt says why the server in question may accept the object after all. It is empty if it will not.
	Doubt string

	// rule is set for what validation found, as against decoding.
	rule bool
}

func (p Problem) String() string {
	if p.Field == "" {
		return p.Detail
	}
	return p.Field + ": " + p.Detail
}

// requestContext is what the server's validation expects to find of a request.
func requestContext(ctx context.Context, gvk schema.GroupVersionKind, namespace string) context.Context {
	// The zero logger discards. The server logs where two of its own validators disagree.
	ctx = klog.NewContext(request.WithNamespace(ctx, namespace), klog.Logger{})
	return request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, Verb: "create", APIGroup: gvk.Group, APIVersion: gvk.Version})
}

// admit gives an object the metadata that the server does before it validates.
func admit(meta metav1.Object, namespaced bool, namespace string) {
	rest.WipeObjectMetaSystemFields(meta)
	rest.FillObjectMetaSystemFields(meta)
	meta.SetManagedFields(nil)
	if !namespaced {
		meta.SetNamespace("")
	} else if meta.GetNamespace() == "" {
		meta.SetNamespace(namespace)
	}
	if prefix := meta.GetGenerateName(); meta.GetName() == "" && prefix != "" {
		meta.SetName(prefix[:min(len(prefix), 58)] + "xxxxx")
	}
}

func fromErrors(errs field.ErrorList, secret bool) []Problem {
	var problems []Problem
	for _, e := range errs {
		if strings.HasPrefix(e.Detail, "some validation rules were not checked") {
			continue
		}
		p := Problem{Field: strings.TrimPrefix(e.Field, "<nil>"), rule: true}
		switch e.Type {
		case field.ErrorTypeRequired:
			p.Cause = Missing
		case field.ErrorTypeDuplicate:
			p.Cause = Duplicate
		case field.ErrorTypeTypeInvalid:
			p.Cause = WrongType
			// The value of such an error is the name of the type that was found.
			if e.BadValue == "null" {
				p.Cause = Null
			}
		}
		shown := *e
		if secret || !printable(e.BadValue) {
			shown.BadValue = field.OmitValueType{}
		}
		p.Detail = lowerFirst(shown.ErrorBody())
		problems = append(problems, p)
	}
	return problems
}

// printable is false for a whole structure, and for text that quoting would change: a secret
// in it could then no longer be found and masked.
func printable(v any) bool {
	text := fmt.Sprint(v)
	return len(text) <= 300 && strconv.Quote(text) == `"`+text+`"` && !strings.ContainsAny(text, "<>&{") && !strings.HasPrefix(text, "0x")
}

func lowerFirst(s string) string {
	if s == "" {
		return s
	}
	return strings.ToLower(s[:1]) + s[1:]
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// parentOf returns the names on the way to a field.
func parentOf(path string) []string {
	steps := strings.Split(listIndex.ReplaceAllString(path, ""), ".")
	return steps[:len(steps)-1]
}
