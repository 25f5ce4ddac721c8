package blueprint

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/suggest"
)

var ownerName = regexp.MustCompile(`^[0-9A-Za-z][\w.-]{0,99}$`)

// Helm's limit, which leaves room for the suffixes that charts add.
const maxReleaseName = 53

// validator checks what needs neither the catalog nor AWS's rules.
type validator struct {
	b        *Blueprint
	findings diag.Findings
}

func (v *validator) fail(path []string, problem, fix string) {
	f := diag.Errorf(diag.InvalidBlueprint, v.b.Position(path...), "%s %s", strings.Join(path, "."), problem).WithFix("%s", fix)
	if path[0] == "addons" {
		f.Addon = path[1]
	}
	v.findings = append(v.findings, f)
}

func under(path []string, more ...string) []string { return slices.Concat(path, more) }

func (v *validator) name(path []string, name string, limit int) {
	if name != "" && (len(name) > limit || len(validation.IsDNS1123Label(name)) > 0) {
		v.fail(path, "cannot be "+strconv.Quote(name), "use at most "+strconv.Itoa(limit)+" lower-case letters, digits and inner hyphens")
	}
}

func (v *validator) oneOf(path []string, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		v.fail(path, "cannot be "+strconv.Quote(value), "use one of: "+strings.Join(allowed, ", "))
	}
}

func (v *validator) labels(path []string, labels map[string]string) {
	for key, value := range labels {
		if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
			v.fail(under(path, key), "is not a valid label", problems[0])
		}
	}
}

func (b *Blueprint) validate() diag.Findings {
	v := &validator{b: b}
	const ownerFix = "use at most 100 letters, digits, hyphens and underscores, starting with a letter or digit"
	switch {
	case b.Name == "":
		v.fail([]string{"name"}, "is missing", `name the cluster, as in "name: staging"`)
	case b.Owner != b.Name && !ownerName.MatchString(b.Owner):
		v.fail([]string{"owner"}, "cannot be "+strconv.Quote(b.Owner), ownerFix)
	case b.Cluster.KubeContext != "" && !ownerName.MatchString(b.Name):
		v.fail([]string{"name"}, "cannot be "+strconv.Quote(b.Name), ownerFix)
	}
	if len(b.Extends) > 0 {
		v.fail([]string{"extends"}, "works only in a file", "load the base with Load, and change the result")
	}
	for name, secret := range b.Secrets {
		v.secret([]string{"secrets", name}, secret)
	}
	v.labels([]string{"placement", "nodeSelector"}, b.Placement.NodeSelector)
	for i, t := range b.Placement.Tolerations {
		path := []string{"placement", "tolerations", strconv.Itoa(i)}
		v.oneOf(under(path, "operator"), t.Operator, "Equal", "Exists")
		v.oneOf(under(path, "effect"), t.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
		if t.Operator == "Exists" && t.Value != "" || t.Operator != "Exists" && t.Key == "" {
			v.fail(path, "matches no taint", "give a key and a value, or operator: Exists with no value")
		}
	}
	for name, team := range b.Teams {
		v.team([]string{"teams", name}, team)
	}
	for name, pool := range b.Cluster.NodePools {
		v.nodePool([]string{"cluster", "nodePools", name}, pool)
	}
	for name, addon := range b.Addons {
		v.addon([]string{"addons", name}, addon)
	}
	v.gitOps(b.GitOps)
	v.sources()
	return v.findings
}

func (v *validator) secret(path []string, s Secret) {
	sources := slices.DeleteFunc([]string{s.Env, s.File, s.SSM, s.SecretsManager}, func(source string) bool { return source == "" })
	switch {
	case len(sources) != 1:
		v.fail(path, "needs exactly one source", "give one of env, file, ssm and secretsManager")
	case v.b.Cluster.KubeContext != "" && s.Env == "" && s.File == "":
		v.fail(path, "is in AWS, and a kubeContext blueprint makes no AWS call", "pass it through env or file")
	}
}

func (v *validator) addon(path []string, a Addon) {
	if a.Off() {
		return
	}
	// EKS Marketplace add-ons have an underscore in their names.
	name := path[len(path)-1]
	if a.EKS {
		name = strings.ReplaceAll(name, "_", "-")
	}
	v.name(path, name, validation.DNS1123LabelMaxLength)
	v.name(under(path, "namespace"), a.Namespace, validation.DNS1123LabelMaxLength)
	v.name(under(path, "release"), strings.ReplaceAll(a.Release, ".", "-"), maxReleaseName)
	if strings.Contains(a.Chart, "://") {
		v.fail(under(path, "chart"), "is an address", "put the chart's name in chart, and the rest of the address in repository")
	}
	if a.Repository != "" {
		v.chartRepository(under(path, "repository"), a.Repository)
	}
	v.waivers(under(path, "waive"), a.Waive)
	for _, patch := range a.Patches {
		v.patch(patch)
	}
	for name, component := range a.Components {
		if len(path) > 2 {
			v.fail(under(path, "components"), "is inside another component", "list all components directly under the add-on")
		}
		v.addon(under(path, "components", name), component)
	}
}

func (v *validator) waivers(path, waived []string) {
	var known []string
	for _, code := range diag.Codes() {
		known = append(known, string(code))
	}
	for i, code := range waived {
		if !slices.Contains(known, code) {
			v.fail(under(path, strconv.Itoa(i)), "is "+strconv.Quote(code)+", which is not a finding's code", suggest.Fix(code, known))
		}
	}
}
