package validate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/eks-slipway/slipway/internal/kube"
)

// BuiltIn validates an object of one of Kubernetes' own kinds for the release 1.minor.
// namespace is the one that it goes to if it names none.
//
// An alpha or beta version had rules of its own, which Kubernetes no longer carries, so only its
// fields and their types are checked. One whose types are gone too is not checked at all.
func BuiltIn(ctx context.Context, object map[string]any, namespace string, minor int) []Problem {
	s, gvk := theServer(), (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	scheme := s.schemeOf(gvk)
	versioned, err := scheme.New(gvk)
	if err != nil {
		return nil
	}
	problems, decoded := decode(object, versioned)
	if decoded && len(problems) == 0 && scheme != s.extensions {
		problems = applyProblems(kube.Applicable(object))
	}
	if crd, ok := versioned.(*apiextensionsv1.CustomResourceDefinition); ok && decoded {
		for i, version := range crd.Spec.Versions {
			if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				at := field.NewPath("spec", "versions").Index(i).Child("schema", "openAPIV3Schema")
				problems = append(problems, repeatedRules(version.Schema.OpenAPIV3Schema, at)...)
			}
		}
	}
	strategy := s.strategies[gvk.GroupKind()]
	if decoded && strategy != nil && !strings.ContainsAny(gvk.Version, "ab") {
		problems = append(problems, create(ctx, scheme, strategy, versioned, namespace)...)
	}
	return forRelease(gvk.Kind, problems, minor)
}

func create(ctx context.Context, scheme *runtime.Scheme, strategy rest.RESTCreateStrategy, versioned runtime.Object, namespace string) []Problem {
	gvk := versioned.GetObjectKind().GroupVersionKind()
	scheme.Default(versioned)
	object, err := scheme.UnsafeConvertToVersion(versioned, runtime.InternalGroupVersioner)
	if err != nil {
		return []Problem{{Detail: err.Error()}}
	}
	metadata, err := meta.Accessor(object)
	if err != nil {
		return []Problem{{Detail: err.Error()}}
	}
	admit(metadata, strategy.NamespaceScoped(), namespace)
	ctx = requestContext(ctx, gvk, metadata.GetNamespace())
	problems := allocate(object)
	strategy.PrepareForCreate(ctx, object)
	return append(problems, fromErrors(rest.ValidateCreate(ctx, object, strategy), gvk.Kind == "Secret")...)
}

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(legacyscheme.Scheme)
})

// applyProblems finds what only server-side apply refuses: above all, two items of a list with one key.
func applyProblems(object map[string]any) []Problem {
	_, err := typeConverter().ObjectToTyped(&unstructured.Unstructured{Object: object})
	errs, _ := errors.AsType[typed.ValidationErrors](err)
	var problems []Problem
	for _, e := range errs {
		// client-go describes no kind that cannot be applied, such as a Binding.
		if strings.HasPrefix(e.ErrorMessage, "schema error") {
			continue
		}
		p := Problem{Field: strings.TrimPrefix(e.Path, "."), Detail: e.ErrorMessage}
		if strings.HasPrefix(p.Detail, "duplicate entries") {
			p.Cause = Duplicate
		} else if wanted, _, found := strings.Cut(p.Detail, ", got "); found {
			p.Cause, p.Detail = WrongType, wanted
		}
		problems = append(problems, p)
	}
	return problems
}

// repeatedRules is applyProblems for a CRD, whose type client-go does not describe. Its one list
// with a key is that of CEL rules, and an apply does not look below items or additionalProperties.
func repeatedRules(schema *apiextensionsv1.JSONSchemaProps, at *field.Path) []Problem {
	var problems []Problem
	for i, rule := range schema.XValidations {
		if slices.ContainsFunc(schema.XValidations[:i], func(r apiextensionsv1.ValidationRule) bool { return r.Rule == rule.Rule }) {
			problems = append(problems, Problem{Cause: Duplicate, Field: at.Child("x-kubernetes-validations").Index(i).String(), Detail: "duplicate rule"})
		}
	}
	for name, property := range schema.Properties {
		if len(property.Properties)+len(property.XValidations) > 0 {
			problems = append(problems, repeatedRules(&property, at.Child("properties").Key(name))...)
		}
	}
	return problems
}

// decode fills a typed object, and reports whether all the known fields fitted.
func decode(object map[string]any, into any) ([]Problem, bool) {
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object, into, true)
	if err == nil {
		return nil, true
	}
	// The converter names no place for a wrong type, and stops at the first.
	var problems []Problem
	misfits(object, reflect.TypeOf(into), "", &problems)
	if len(problems) == 0 && !runtime.IsStrictDecodingError(err) {
		problems = []Problem{{Detail: err.Error()}}
	}
	return problems, runtime.IsStrictDecodingError(err)
}

// misfits finds each unknown field and wrong type.
func misfits(v any, t reflect.Type, path string, problems *[]Problem) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	_, ownFormat := reflect.New(t).Interface().(json.Unmarshaler)
	items, isList := v.([]any)
	entries, isMap := v.(map[string]any)
	switch {
	case !ownFormat && isList && t.Kind() == reflect.Slice:
		for i, item := range items {
			misfits(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i), problems)
		}
	case !ownFormat && isMap && t.Kind() == reflect.Map:
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			misfits(entries[key], t.Elem(), path+"["+key+"]", problems)
		}
	case !ownFormat && isMap && t.Kind() == reflect.Struct:
		fields := jsonFields(t)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			at := strings.TrimPrefix(path+"."+key, ".")
			if fieldType, ok := fields[key]; ok {
				misfits(entries[key], fieldType, at, problems)
			} else if len(fields) > 0 { // To an apply, a type without fields takes any.
				*problems = append(*problems, unknown(at, slices.Sorted(maps.Keys(fields))))
			}
		}
	default:
		data, err := json.Marshal(v)
		if err == nil {
			err = json.Unmarshal(data, reflect.New(t).Interface())
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			*problems = append(*problems, Problem{Cause: WrongType, Field: path, Detail: "must be " + typeName(wrong.Type) + ", not " + typeName(reflect.TypeOf(v))})
		} else if err != nil {
			*problems = append(*problems, Problem{Field: path, Detail: err.Error()})
		}
	}
}

func unknown(path string, known []string) Problem {
	return Problem{Cause: Unknown, Field: path, Detail: "unknown field", Known: known}
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name == "" && f.Anonymous {
			maps.Copy(fields, jsonFields(f.Type))
		} else if name != "" && name != "-" {
			fields[name] = f.Type
		}
	}
	return fields
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int32:
		return "a whole number of 32 bits"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number with a fraction"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "base64 text"
		}
		return "a list"
	default:
		return "a map"
	}
}
