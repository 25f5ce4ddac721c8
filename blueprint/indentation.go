package blueprint

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// adviseOnField gives the fix for an unknown field of an add-on, which is most often indented wrongly.
func adviseOnField(in reflect.Type, unknown yamldoc.Field, nearest string) string {
	if in != reflect.TypeFor[Addon]() {
		return ""
	}
	const underValues = "if it is a setting of the chart, put it under values"
	fields := yamldoc.Fields(in)
	hasAddonFields := len(unknown.Value.Fields) > 0 && !slices.ContainsFunc(unknown.Value.Fields, func(f yamldoc.Field) bool {
		_, known := fields[f.Key.Text]
		return !known
	})
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q? Or, %s", nearest, underValues)
	case isBlank(unknown.Value) || hasAddonFields:
		return underValues + "; if it is another add-on, indent it as far as the other add-ons"
	}
	return underValues
}

// blocksUnderVars finds the blocks, such as teams, that indentation has turned into vars. All that they hold would be removed.
// used are the vars that the values files and the fields in use refer to.
func (b *Blueprint) blocksUnderVars(used map[string]bool) diag.Findings {
	var findings diag.Findings
	for _, name := range []string{"addons", "cluster", "gitops", "mirror", "placement", "secrets", "teams"} {
		block, own := b.root.Find("vars", name), b.root.Get(name)
		if block == nil || used[name] || mentions(b.root, "vars."+name) || anchors(block, own) || !b.readsAs(name, block) {
			continue
		}
		f := diag.Errorf(diag.InvalidBlueprint, block.Pos, "%s is indented under vars, where it has no effect and nothing refers to it", name).
			WithFix(`start the line with "%s:", or give the var another name`, name)
		// Beside a block of that name, it may be a var that only another environment uses.
		if own != nil {
			f.Severity = diag.Warning
		}
		findings = append(findings, f)
	}
	return findings
}

func mentions(n *yamldoc.Node, text string) bool {
	return strings.Contains(n.Text, text) ||
		slices.ContainsFunc(n.Items, func(item *yamldoc.Node) bool { return mentions(item, text) }) ||
		slices.ContainsFunc(n.Fields, func(f yamldoc.Field) bool { return mentions(f.Key, text) || mentions(f.Value, text) })
}

// anchors reports whether a var only holds YAML anchors for the block of its name, which then has keys from the same lines.
func anchors(variable, block *yamldoc.Node) bool {
	places := map[diag.Position]bool{}
	eachKey(block, func(key *yamldoc.Node) { places[key.Pos] = true })
	shared := false
	eachKey(variable, func(key *yamldoc.Node) { shared = shared || places[key.Pos] })
	return shared
}

func eachKey(n *yamldoc.Node, visit func(key *yamldoc.Node)) {
	if n == nil {
		return
	}
	for _, f := range n.Fields {
		visit(f.Key)
		eachKey(f.Value, visit)
	}
}

// readsAs reports whether a value would be valid as a blueprint's field.
func (b *Blueprint) readsAs(field string, value *yamldoc.Node) bool {
	// Where only its first line was indented, a block is empty.
	if value.Kind != yamldoc.Map || len(value.Fields) == 0 {
		return value.Kind == yamldoc.Null && !isRemoval(value)
	}
	doc := &yamldoc.Node{Kind: yamldoc.Map}
	doc.Set(field, value.Copy())
	eachAddon(doc.Get("addons"), "", func(string, *yamldoc.Node) {})
	// Its warnings are about other files, and here there are none.
	_ = (&loader{docs: []*yamldoc.Node{doc}}).settleEntries()
	return len(decoderFor(b.root).Decode(doc, &Blueprint{})) == 0
}
