package cloud

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/plan"
)

// Document is an IAM policy.
type Document struct {
	Version   string
	Statement []Statement
}

// Statement is one rule of a policy.
type Statement struct {
	Sid       string `json:",omitempty"`
	Effect    string
	Principal map[string][]string `json:",omitempty"`
	Action    []string
	Resource  []string                       `json:",omitempty"`
	Condition map[string]map[string][]string `json:",omitempty"`
}

// ForAnyAccount returns the policy with a wildcard in place of an account's id.
func (d Document) ForAnyAccount(id string) Document {
	var out Document
	_ = json.Unmarshal([]byte(strings.ReplaceAll(compactJSON(d), ":"+id+":", ":*:")), &out) // It is our own JSON.
	return out
}

const policyVersion = "2012-10-17"

func policyText(statements ...Statement) string {
	return compactJSON(Document{policyVersion, statements})
}

func condition(operator, key string, values ...string) map[string]map[string][]string {
	return map[string]map[string][]string{operator: {key: values}}
}

// compactJSON is for values that came from JSON or YAML, or are plain structs, and so always encode.
func compactJSON[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// unescape undoes the URL encoding in which IAM returns documents.
func unescape(document *string) string {
	text := deref(document)
	if json.Valid([]byte(text)) {
		return text
	}
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// policyChanges compares policies by meaning: IAM may reorder a list, or return a list of one as its item.
func policyChanges(field, from, to string) []plan.Change {
	return documentChanges(field, from, to, true)
}

// documentChanges compares two JSON or YAML documents leaf by leaf.
func documentChanges(field, from, to string, policy bool) []plan.Change {
	leaves := func(text string) map[string]leaf {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			value = text
		}
		out := map[string]leaf{}
		if m, ok := value.(map[string]any); value != nil && (!ok || len(m) > 0) {
			flatten(out, field, value, policy)
		}
		return out
	}
	a, b := leaves(from), leaves(to)
	all := maps.Clone(a)
	maps.Copy(all, b)
	var changes []plan.Change
	for _, path := range slices.Sorted(maps.Keys(all)) {
		switch x, y := a[path], b[path]; {
		case x == y:
		case x.shown == y.shown:
			changes = append(changes, plan.Change{Field: path, From: x.exact, To: y.exact})
		default:
			changes = append(changes, plan.Change{Field: path, From: x.shown, To: y.shown})
		}
	}
	return changes
}

// leaf shows a string without escapes, so that a secret in it can be found and masked.
type leaf struct{ shown, exact string }

func flatten(out map[string]leaf, path string, value any, policy bool) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if _, single := item.(map[string]any); policy && single && key == "Statement" {
				item = []any{item}
			}
			flatten(out, path+"."+key, item, policy)
		}
		if len(v) > 0 {
			return
		}
	case []any:
		var texts []string
		for _, item := range v {
			if text, ok := item.(string); ok {
				texts = append(texts, text)
			}
		}
		if policy && len(texts) == len(v) {
			value = show(texts)
			break
		}
		for i, item := range v {
			flatten(out, path+"["+strconv.Itoa(i)+"]", item, policy)
		}
		if len(v) > 0 {
			return
		}
	}
	l := leaf{compactJSON(value), compactJSON(value)}
	if text, ok := value.(string); ok && text != "" {
		l.shown = text
	}
	if policy {
		l.exact = l.shown
	}
	out[path] = l
}
