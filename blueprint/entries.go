package blueprint

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/suggest"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// collection is a map of named entries, which a file can add to, override and switch off.
type collection struct {
	path []string
	noun string
	// defining are the fields that tell a new entry from an override. The first is the usual one.
	defining []string
}

func collections() []collection {
	return []collection{
		{[]string{"teams"}, "team", []string{"namespaces", "sharedNamespaces", "admin"}},
		{[]string{"cluster", "nodeGroups"}, "node group", []string{"instanceTypes", "amiType", "ami", "taints"}},
		{[]string{"cluster", "nodePools"}, "node pool", []string{"categories", "instanceTypes", "architectures", "requirements", "ami", "taints"}},
		{[]string{"cluster", "fargateProfiles"}, "Fargate profile", []string{"selectors"}},
		{[]string{"gitops", "applications"}, "application", []string{"url"}},
	}
}

// settleEntries writes out the short forms in each file's collections, and warns of overrides that override nothing.
func (l *loader) settleEntries() diag.Findings {
	// A switch may be a var that a later file sets.
	vars := sync.OnceValue(l.mergedVars)
	var warnings diag.Findings
	for _, c := range collections() {
		// known holds the entries so far, and whether each has the field enabled.
		known := map[string]bool{}
		var inBases []string
		for i, doc := range l.docs {
			if i <= len(l.docs)-l.calls {
				inBases = slices.Sorted(maps.Keys(known))
			}
			entries := doc.Find(c.path...)
			if entries == nil {
				continue
			}
			if isRemoval(entries) {
				clear(known)
			}
			for j, f := range entries.Fields {
				switched, inherited := known[f.Key.Text]
				entry := longForm(f.Value, switched, vars)
				entries.Fields[j].Value = entry
				if !inherited && len(inBases) > 0 && !c.definedBy(entry) {
					warnings = append(warnings, c.strayOverride(f.Key, entry, inBases))
				}
				known[f.Key.Text] = switched || entry.Get("enabled") != nil
			}
		}
	}
	return warnings
}

// mergedVars returns a document with nothing but the vars of all files.
func (l *loader) mergedVars() *yamldoc.Node {
	var root *yamldoc.Node
	for _, doc := range l.docs {
		own := &yamldoc.Node{Kind: yamldoc.Map}
		if vars := doc.Get("vars"); vars != nil {
			own.Set("vars", vars.Copy())
		}
		root = merge(root, own)
	}
	return root
}

// isRemoval reports whether null is written out, which removes what a base set.
func isRemoval(n *yamldoc.Node) bool { return n.Kind == yamldoc.Null && n.Text != "" }

func isBlank(n *yamldoc.Node) bool {
	return n.Kind == yamldoc.Null && n.Text == "" || n.Kind == yamldoc.Map && len(n.Fields) == 0
}

// longForm turns "false" into "{enabled: false}". As for an add-on, a blank entry switches on what a base has switched.
func longForm(entry *yamldoc.Node, switched bool, vars func() *yamldoc.Node) *yamldoc.Node {
	long := *entry
	if switched && isBlank(entry) {
		long = yamldoc.Node{Kind: yamldoc.Scalar, Text: "true", Pos: entry.Pos}
	}
	if _, isReference := expr.Whole(entry.Text); isReference {
		// A var may also stand for the whole entry. The decoder reports one that is not defined.
		value, err := substitute(vars(), entry)
		if err != nil || value.Kind != yamldoc.Scalar {
			return entry
		}
	}
	spellOut(&long, yamldoc.Scalar, "enabled")
	return &long
}

func (c collection) definedBy(entry *yamldoc.Node) bool {
	wholeVar := entry.Kind == yamldoc.Scalar
	return wholeVar || slices.ContainsFunc(c.defining, func(field string) bool { return entry.Get(field) != nil })
}

func (c collection) strayOverride(name, entry *yamldoc.Node, inBases []string) diag.Finding {
	outcome := "so this is a new one, with defaults for all that it leaves out"
	fix := suggest.Fix(name.Text, inBases)
	if switchesOff(entry) {
		outcome = "so this switches nothing off"
	} else {
		fix = "if it is meant to be new, state its " + c.defining[0] + "; otherwise, " + fix
	}
	return diag.Warningf(diag.InvalidBlueprint, name.Pos, "%s.%s looks like an override, but no base has a %s of that name, %s", strings.Join(c.path, "."), name.Text, c.noun, outcome).
		WithFix("%s", fix)
}

func switchesOff(entry *yamldoc.Node) bool {
	enabled := entry.Get("enabled")
	if enabled == nil {
		return false
	}
	on, isSwitch := yamldoc.Bool(enabled.Text)
	return isSwitch && !on
}

// dropSwitchedOff leaves only the entries that are on, each as if it had never had a switch. It changes no map in place.
func (b *Blueprint) dropSwitchedOff() {
	c := &b.Cluster
	b.Teams = switchedOn(b.Teams, func(t *Team) **bool { return &t.Enabled })
	c.NodeGroups = switchedOn(c.NodeGroups, func(g *NodeGroup) **bool { return &g.Enabled })
	c.NodePools = switchedOn(c.NodePools, func(p *NodePool) **bool { return &p.Enabled })
	c.FargateProfiles = switchedOn(c.FargateProfiles, func(p *FargateProfile) **bool { return &p.Enabled })
	b.GitOps.Applications = switchedOn(b.GitOps.Applications, func(a *Application) **bool { return &a.Enabled })
}

func switchedOn[T any](entries map[string]T, switchOf func(*T) **bool) map[string]T {
	on := maps.Clone(entries)
	for name, entry := range entries {
		enabled := switchOf(&entry)
		if *enabled != nil && !**enabled {
			delete(on, name)
			continue
		}
		*enabled = nil
		on[name] = entry
	}
	return on
}
