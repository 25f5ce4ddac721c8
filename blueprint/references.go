package blueprint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/partition"
	"github.com/eks-slipway/slipway/internal/suggest"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// Facts are what a blueprint's references can name beyond its own text.
type Facts struct {
	// Account, Version and VPCID are used where the blueprint does not state them.
	Account, Version, VPCID string
	// Server is the API server's URL.
	Server string
	// OIDCIssuer is the URL of an EKS cluster's issuer of service account tokens.
	OIDCIssuer string
	// Secrets holds a value for each secret that the blueprint declares.
	Secrets map[string]string
}

// referenceError is a failed reference with its own advice.
type referenceError struct{ message, fix string }

func (e *referenceError) Error() string { return e.message }

func undefined(reference, fix string, args ...any) error {
	return &referenceError{"${{ " + reference + " }} is not defined", fmt.Sprintf(fix, args...)}
}

// isEmpty ends the message for an empty reference, and no other.
const isEmpty = " }} is empty"

// refuseEmpty returns the error for a reference that gives no text, or nil. In a field, nothing would mean
// the default, or another name: a pipeline that lacks a variable would act on the wrong thing.
func refuseEmpty(reference string, v expr.Value) error {
	if !v.Scalar() || strings.TrimSpace(v.Text) != "" {
		return nil
	}
	fix := "give it a value"
	if name, ok := strings.CutPrefix(reference, "env."); ok {
		fix = "give the environment variable " + name + " a value"
	}
	return &referenceError{"${{ " + reference + isEmpty, fix + ", or write the field without it; only in Helm values may a reference be empty"}
}

// references answers lookups for one call of Expand.
type references struct {
	b     *Blueprint
	facts Facts
	// open is the chain of references being worked out, to find one that needs itself.
	open []string
	// size is all that references have added, so that vars made of vars cannot grow without bound.
	size int
	// usedVars are the entries of vars that have been looked up.
	usedVars map[string]bool
	findings diag.Findings
}

// scope says what may be done with a reference at one place in the blueprint.
type scope struct {
	// secrets is set where the text goes only into values, and so is never stored in the open.
	secrets bool
	// texts is set where a scalar means what was typed.
	texts bool
	// empty is set in Helm values, where a reference may give no text.
	empty bool
}

func (r *references) in(s scope) expr.Lookup {
	return func(reference string) (expr.Value, error) {
		if slices.Contains(r.open, reference) {
			return expr.Value{}, &referenceError{"${{ " + reference + " }} refers to itself", "give it a value of its own"}
		}
		if len(r.open) > yamldoc.MaxDepth {
			return expr.Value{}, &referenceError{fmt.Sprintf("references lead through more than the limit of %d others", yamldoc.MaxDepth), "use fewer vars inside vars"}
		}
		if r.size > expr.MaxSize {
			return expr.Value{}, &referenceError{fmt.Sprintf("references expand to more than the limit of %d MiB", expr.MaxSize>>20), "use fewer vars inside vars"}
		}
		r.open = append(r.open, reference)
		defer func() { r.open = r.open[:len(r.open)-1] }()

		v, err := r.lookup(reference, s)
		if err == nil && !s.empty && !r.unknown(reference) {
			err = refuseEmpty(reference, v)
		}
		r.size += len(v.Text) + referenceSize
		if s.texts && v.Scalar() {
			v.Data = v.Text
		}
		return v, err
	}
}

const referenceSize = 64

// unknown reports whether a reference is to a fact that the caller does not have yet.
func (r *references) unknown(reference string) bool {
	if name, secret := strings.CutPrefix(reference, "secrets."); secret {
		return r.facts.Secrets[name] == ""
	}
	return reference == "cluster.server" && r.facts.Server == "" || reference == "cluster.oidcIssuer" && r.facts.OIDCIssuer == ""
}

func (r *references) lookup(reference string, s scope) (expr.Value, error) {
	root, name, _ := strings.Cut(reference, ".")
	switch root {
	case "vars":
		return r.variable(reference, s)
	case "env":
		value, ok := os.LookupEnv(name)
		if !ok {
			return expr.Value{}, undefined(reference, "set the environment variable %s", name)
		}
		return expr.Of(value), nil
	case "secrets":
		if _, ok := r.b.Secrets[name]; !ok {
			return expr.Value{}, undefined(reference, "declare it under secrets%s", didYouMean(name, slices.Collect(maps.Keys(r.b.Secrets))))
		}
		if !s.secrets {
			return expr.Value{}, &referenceError{"${{ " + reference + " }} would be stored in the open here", "use secrets only in values, options and patches"}
		}
		return expr.Of(r.facts.Secrets[name]), nil
	case "cluster":
		text, err := r.cluster(name)
		return expr.Of(text), err
	}
	return expr.Value{}, undefined(reference, "start it with vars, env, secrets or cluster; to keep it as text, write $${{")
}

func didYouMean(wrong string, known []string) string {
	if name := suggest.Nearest(wrong, known); name != "" {
		return fmt.Sprintf(", or did you mean %q?", name)
	}
	return ""
}

func (r *references) variable(reference string, s scope) (expr.Value, error) {
	path := strings.Split(reference, ".")
	name, _, _ := strings.Cut(strings.TrimPrefix(reference, "vars."), ".")
	r.usedVars[name] = true
	var data any = r.b.Vars
	for _, key := range path[1:] {
		fields, _ := data.(map[string]any)
		var found bool
		if data, found = fields[key]; !found {
			return expr.Value{}, undefined(reference, "add it under vars%s", didYouMean(key, slices.Collect(maps.Keys(fields))))
		}
	}
	if data == nil {
		return expr.Value{}, &referenceError{"${{ " + reference + " }} has no value", "fill it in at " + cmp.Or(r.b.Position(path...).String(), "vars")}
	}
	if text, ok := data.(string); ok {
		return r.in(s).Value(text)
	}
	value := expr.Of(data)
	if n := r.b.root.Find(path...); n != nil && reflect.DeepEqual(n.Value(), data) {
		value.Text = n.Text
		if s.texts {
			data = n.Texts()
		}
	}
	r.size += size(data)
	var failures []*expr.PathError
	if value.Data, failures = r.in(s).Tree(data); len(failures) > 0 {
		return expr.Value{}, failures[0].Err
	}
	return value, nil
}

func size(data any) int {
	total := 8
	switch d := data.(type) {
	case string:
		total += len(d)
	case []any:
		for _, item := range d {
			total += size(item)
		}
	case map[string]any:
		for key, item := range d {
			total += len(key) + size(item)
		}
	}
	return total
}

func (r *references) cluster(name string) (string, error) {
	c := r.b.Cluster
	var declared, field, fact string
	switch name {
	case "name":
		declared, field = r.b.Name, "name"
	case "region", "partition":
		declared, field = c.Region, "cluster.region"
	case "account":
		declared, field, fact = c.Account, "cluster.account", r.facts.Account
	case "version":
		declared, field, fact = c.Version, "cluster.version", r.facts.Version
	case "vpcId":
		declared, field, fact = c.Network.VPC, "cluster.network.vpc", r.facts.VPCID
	case "server":
		return r.facts.Server, nil
	case "oidcIssuer":
		if c.KubeContext != "" {
			return "", undefined("cluster."+name, "only EKS tells the issuer, so put it under vars for a kubeContext")
		}
		return r.facts.OIDCIssuer, nil
	default:
		return "", undefined("cluster."+name, "%s", suggest.Fix(name, []string{"name", "region", "account", "partition", "version", "server", "vpcId", "oidcIssuer"}))
	}
	text, err := r.in(scope{texts: true}).Text(declared)
	switch text = cmp.Or(text, fact); {
	case err != nil:
		return "", err
	case name == "partition":
		return partition.Of(text).ID, nil
	case text == "":
		return "", undefined("cluster."+name, "set %s", field)
	case name == "version":
		return strings.TrimPrefix(text, "v"), nil
	}
	return text, nil
}

func (r *references) fail(at diag.Position, err error) {
	r.findings = append(r.findings, diag.Errorf(diag.InvalidBlueprint, at, "%v", err).WithFix("%s", fixFor(err, "correct the reference")))
}

// fixFor returns an error's own advice, or else the general one.
func fixFor(err error, general string) string {
	if known, ok := errors.AsType[*referenceError](err); ok {
		return known.fix
	}
	return general
}
