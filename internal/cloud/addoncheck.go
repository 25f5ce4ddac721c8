package cloud

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/santhosh-tekuri/jsonschema/v6"
	schemakind "github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/suggest"
)

// addonVersion is one that EKS offers for some Kubernetes version.
type addonVersion struct {
	version   string
	isDefault bool
}

var digits = regexp.MustCompile(`\d+`)

// compareVersions goes by the numbers alone, which orders both 1.36 and v1.2.3-eksbuild.10.
func compareVersions(a, b string) int {
	return slices.CompareFunc(digits.FindAllString(a, -1), digits.FindAllString(b, -1), func(x, y string) int {
		m, _ := strconv.Atoi(x)
		n, _ := strconv.Atoi(y)
		return cmp.Compare(m, n)
	})
}

// addonVersions returns what EKS offers, newest first. An unknown add-on has none.
func (p *planner) addonVersions(ctx context.Context, name, kubernetes string) []addonVersion {
	if known, asked := p.addonOffers[name+"@"+kubernetes]; asked {
		return known
	}
	addons, err := pages(ctx, eks.NewDescribeAddonVersionsPaginator(p.eks, &eks.DescribeAddonVersionsInput{AddonName: &name, KubernetesVersion: &kubernetes}),
		func(o *eks.DescribeAddonVersionsOutput) []ekstypes.AddonInfo { return o.Addons })
	p.ok(err)
	var versions []addonVersion
	for _, addon := range addons {
		for _, v := range addon.AddonVersions {
			versions = append(versions, addonVersion{*v.AddonVersion, slices.ContainsFunc(v.Compatibilities, func(c ekstypes.Compatibility) bool {
				return c.DefaultVersion && deref(c.ClusterVersion) == kubernetes
			})})
		}
	}
	slices.SortFunc(versions, func(a, b addonVersion) int { return compareVersions(b.version, a.version) })
	p.addonOffers[name+"@"+kubernetes] = versions
	return versions
}

func offers(versions []addonVersion, version string) bool {
	return slices.ContainsFunc(versions, func(v addonVersion) bool { return v.version == version })
}

// versionFor chooses an add-on's version for a Kubernetes version that it is installed on or moved to:
// the pinned one, or else EKS's default unless that would be a downgrade. It is empty if EKS offers none.
func versionFor(versions []addonVersion, pinned, installed string) string {
	if offers(versions, pinned) {
		return pinned
	}
	if len(versions) == 0 {
		return ""
	}
	choice := versions[max(0, slices.IndexFunc(versions, func(v addonVersion) bool { return v.isDefault }))].version
	if offers(versions, installed) && (pinned != "" || compareVersions(installed, choice) > 0) {
		return installed
	}
	return choice
}

// installedVersion is empty for an add-on that the cluster does not have.
func (s *State) installedVersion(name string) string {
	return deref(deref(byID(s.children.addons, name)).v.AddonVersion)
}

// checkAddon returns the version that the add-on will end at and its values, which it holds against that version's schema.
func (p *planner) checkAddon(ctx context.Context, a Addon, observed *live[ekstypes.Addon]) (version, values string) {
	fail := func(code diag.Code, fix, format string, args ...any) {
		if p.err == nil {
			p.failFor(a.Addon, code, a.Position, fix, format, args...)
		}
	}
	values, err := a.configuration()
	if err != nil {
		fail(diag.InvalidValue, "correct the values", "the values cannot be worked out: %v", err)
	}
	target, installed := p.targetVersion(), p.installedVersion(a.Name)
	version = installed
	if observed == nil || p.lastHop != nil || a.Version != "" && a.Version != installed {
		versions := p.addonVersions(ctx, a.Name, target)
		version = versionFor(versions, a.Version, installed)
		switch {
		case version == "":
			fail(diag.VersionMismatch, "aws eks describe-addon-versions lists the names and versions",
				"EKS has no add-on called %s for Kubernetes %s in %s", a.Name, target, p.b.Cluster.Region)
			return "", values
		case a.Version != "" && a.Version != version:
			newest := mapSlice(versions[:min(5, len(versions))], func(v addonVersion) string { return v.version })
			fail(diag.VersionMismatch, "leave the version out, or use one such as "+strings.Join(newest, ", "),
				"EKS has no version %s of %s for Kubernetes %s", a.Version, a.Name, target)
			return "", values
		}
	}
	accepted := observed != nil && version == installed && len(documentChanges("", deref(observed.v.ConfigurationValues), values, false)) == 0
	if values != "{}" && !accepted {
		out, err := p.eks.DescribeAddonConfiguration(ctx, &eks.DescribeAddonConfigurationInput{AddonName: &a.Name, AddonVersion: &version})
		if p.ok(err) {
			p.findings = append(p.findings, checkValues(a, version, deref(out.ConfigurationSchema), values)...)
		}
	}
	return version, values
}

// AddonOffer is what a managed add-on could be at, for one version of Kubernetes.
type AddonOffer struct {
	// Unpinned is the version that Up would leave it at if none were named.
	Unpinned string
	// Recommended is EKS's default, or the installed version if that is higher.
	Recommended string
	Newest      string
}

// AddonOffer asks EKS for a managed add-on's versions. They are empty if it offers none.
func (s *State) AddonOffer(ctx context.Context, name, kubernetes string) (AddonOffer, error) {
	p := s.planner(Spec{})
	versions := p.addonVersions(ctx, name, kubernetes)
	if len(versions) == 0 {
		return AddonOffer{}, p.err
	}
	installed := s.installedVersion(name)
	recommended := versionFor(versions, "", installed)
	offer := AddonOffer{Unpinned: recommended, Recommended: recommended, Newest: versions[0].version}
	if installed != "" && s.Facts().Version == kubernetes {
		offer.Unpinned = installed
	}
	return offer, nil
}

const schemaURL = "slipway:///addon.json"

func compileSchema(text string) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	// With no loaders, a reference in the schema can read neither a file nor the network.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

func checkValues(a Addon, version, schemaText, values string) (findings diag.Findings) {
	schema, err := compileSchema(schemaText)
	if err != nil {
		return diag.Findings{diag.Warningf(diag.InvalidValue, a.Position, "the values of %s %s cannot be checked beforehand: EKS gave no usable schema", a.Name, version).
			WithFix("none is needed: EKS checks them when they are applied").For(a.Addon)}
	}
	at := func(path ...string) diag.Position {
		if a.PositionOf == nil {
			return a.Position
		}
		return cmp.Or(a.PositionOf(path...), a.Position)
	}
	var visit func(e *jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		unknown, isUnknown := e.ErrorKind.(*schemakind.AdditionalProperties)
		switch {
		case len(e.Causes) > 0:
			for _, c := range e.Causes {
				visit(c)
			}
		case isUnknown:
			for _, key := range unknown.Properties {
				path := append(slices.Clip(e.InstanceLocation), key)
				findings = append(findings, diag.Errorf(diag.InvalidValue, at(path...), "%s %s has no value %s", a.Name, version, strings.Join(path, ".")).
					WithFix("%s", suggest.Fix(key, propertiesAt(schema, e.InstanceLocation))).For(a.Addon))
			}
		default:
			findings = append(findings, diag.Errorf(diag.InvalidValue, at(e.InstanceLocation...), "%s %s refuses its values %v", a.Name, version, e).
				WithFix("aws eks describe-addon-configuration --addon-name %s --addon-version %s shows the schema", a.Name, version).For(a.Addon))
		}
	}
	instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(values))
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(instance)); ok {
		visit(invalid)
	}
	return findings
}

// propertiesAt returns the keys that a schema knows at a path.
func propertiesAt(schema *jsonschema.Schema, path []string) []string {
	for hops := 0; schema != nil && schema.Ref != nil && hops < 10; hops++ {
		schema = schema.Ref
	}
	if schema == nil {
		return nil
	}
	if len(path) > 0 {
		return propertiesAt(schema.Properties[path[0]], path[1:])
	}
	return slices.Collect(maps.Keys(schema.Properties))
}
