package cluster

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/secret"
	"github.com/eks-slipway/slipway/plan"
)

// Limits on a plan's diffs, which a changed CRD would otherwise fill.
const (
	maxChanges = 40
	maxValue   = 2000
)

// Added returns the changes that say that a chart's objects are made.
func Added(objects ...*chart.Object) []plan.Change {
	var changes []plan.Change
	for _, o := range objects {
		changes = append(changes, plan.Change{Object: o.String(), To: o.APIVersion})
	}
	return changes
}

// Removed returns the changes that say that objects are deleted.
func Removed(refs []kube.Ref) []plan.Change {
	var changes []plan.Change
	for _, ref := range refs {
		changes = append(changes, plan.Change{Object: ref.String(), From: ref.APIVersion})
	}
	return changes
}

// Names returns objects as a plan names them.
func Names(refs []kube.Ref) []string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return names
}

// Changed words an object's differences. They must have been concealed, since half of a secret would no longer be recognised.
func Changed(ref kube.Ref, differences []kube.Difference) []plan.Change {
	var changes []plan.Change
	for i, d := range differences {
		if i == maxChanges {
			return append(changes, plan.Change{Object: ref.String(), Field: "…", To: fmt.Sprintf("%d more fields", len(differences)-i)})
		}
		changes = append(changes, plan.Change{Object: ref.String(), Field: d.Field, From: word(d.From), To: word(d.To)})
	}
	return changes
}

func word(value any) string {
	if value == nil {
		return ""
	}
	text, isText := value.(string)
	if !isText || text == "" {
		data, _ := json.Marshal(value)
		text = string(data)
	}
	if len(text) > maxValue {
		text = strings.ToValidUTF8(text[:maxValue], "") + "…"
	}
	return text
}

// Secrets is what is known of where a release's objects hold secrets.
type Secrets struct {
	// Landing is that of the wanted render. Earlier says where each revision put its secrets, or the values that secrets now replace.
	Landing *render.Landing
	Earlier []*render.Landing
	// Undeclared is set when the release gains a secret, whose predecessor no record names and may be anywhere.
	Undeclared bool
}

// Conceal masks the differences of one object: the secrets in them, and the values that those replace.
func (c *Client) Conceal(ref kube.Ref, differences []kube.Difference, secrets Secrets) []kube.Difference {
	if c.Source.ShowSecrets {
		return differences
	}
	return concealer{secrets, ref, &c.Source.Masker}.conceal(differences)
}

type concealer struct {
	Secrets
	ref    kube.Ref
	masker *secret.Masker
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// placeOf is the same for all items of a list, in which a value moves when another comes or goes.
func placeOf(field string) string { return listIndex.ReplaceAllString(field, "[]") }

func (c concealer) conceal(differences []kube.Difference) []kube.Difference {
	type sides struct{ from, to, masked []any }
	places := map[string]sides{}
	out := make([]kube.Difference, len(differences))
	for i, d := range differences {
		out[i] = kube.Difference{Field: d.Field, To: c.next(d)}
		s := places[placeOf(d.Field)]
		places[placeOf(d.Field)] = sides{append(s.from, d.From), append(s.to, d.To), append(s.masked, out[i].To)}
	}
	masks := map[string]func(any) any{}
	for place, s := range places {
		masks[place] = maskOfOld(s.from, s.to, s.masked)
	}
	for i, d := range differences {
		d.From = masks[placeOf(d.Field)](d.From)
		out[i].From = c.previous(d)
	}
	return out
}

// maskOfOld returns what masks the old values of one place, given its new ones before and after masking.
func maskOfOld(from, to, masked []any) func(any) any {
	contrast := secret.CompareMasked(to, masked)
	if contrast.NewTo(from) {
		// Whatever gives way to a secret was most likely its predecessor.
		return contrast.MaskUnknown
	}
	return contrast.MaskDependent
}

// next returns a difference's new value, masked.
func (c concealer) next(d kube.Difference) any {
	switch {
	case d.To == nil:
		return nil
	case c.sealed(d.Field):
		return secret.Mask
	case c.Landing.Holds(c.ref, d.Field):
		return c.masker.Tree(c.Landing.MaskUnknown(d.To))
	}
	return c.masker.Tree(d.To)
}

// previous returns a difference's old value, without what was or may have been a secret.
func (c concealer) previous(d kube.Difference) any {
	dropped := (d.To == nil || d.To == "") && !strings.HasPrefix(d.Field, "metadata.labels")
	switch {
	case d.From == nil:
		return nil
	case c.sealed(d.Field), dropped && c.Undeclared:
		return secret.Mask
	}
	value := d.From
	for _, landing := range c.Earlier {
		if landing.Holds(c.ref, d.Field) {
			value = landing.MaskUnknown(value)
		}
	}
	if dropped || c.Undeclared {
		value = secret.MaskLikely(keyOf(d.Field), value, d.To)
	}
	return c.masker.Tree(value)
}

// sealed reports whether none of a field is shown: a Secret's data, or kubectl's copy of a whole object.
func (c concealer) sealed(field string) bool {
	return c.ref.Is("", "Secret") && !strings.HasPrefix(field, "metadata.") || strings.Contains(field, "last-applied-configuration")
}

var lastKey = regexp.MustCompile(`([^.\[\]"]+)"?\]?(?:\.value)?$`)

// keyOf returns the key that holds a field, or the name of the variable whose value it is.
func keyOf(field string) string {
	match := lastKey.FindStringSubmatch(listIndex.ReplaceAllString(field, ""))
	if match == nil {
		return ""
	}
	return match[1]
}
