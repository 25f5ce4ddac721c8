package cluster

import (
	"context"
	"regexp"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/secret"
)

// Secrets is what is known of where a release's objects hold secrets.
type Secrets struct {
	// Landing is that of the wanted render. Earlier says where each revision put its secrets, or the values that secrets now replace.
	Landing *render.Landing
	Earlier []*render.Landing
	// Undeclared is set when the release gains a secret, whose predecessor no record names and may be anywhere.
	Undeclared bool
}

// SecretsOf finds where a release's records say that its live objects hold secrets, and hides those.
func (c *Client) SecretsOf(ctx context.Context, u *render.Unit, earlier *release.Earlier) Secrets {
	found := Secrets{Landing: u.Landing}
	if c.Source.ShowSecrets {
		return found
	}
	declared := 0
	for _, record := range earlier.Records {
		secrets := append(secret.Replaced(record.Config, u.Input.Values, u.Secrets), secret.Among(record.Config, u.Secrets)...)
		if record.Note != nil {
			secrets = append(secrets, secret.Among(record.Config, record.Note.Secrets)...)
			declared = len(record.Note.Secrets)
		}
		if landing := c.landingOf(ctx, u, record, secrets); landing != nil {
			found.Earlier = append(found.Earlier, landing)
			secrets = append(secrets, landing.Parts()...)
		}
		// The server may quote a live value when it refuses the new one.
		c.Source.Masker.AddParts(secrets...)
	}
	found.Undeclared = len(u.Secrets) > declared
	return found
}

// landingOf renders a record's values again. A record lacks its chart's subcharts, so today's chart may have to do.
func (c *Client) landingOf(ctx context.Context, u *render.Unit, record *release.Record, secrets []string) *render.Landing {
	if len(secrets) == 0 {
		return nil
	}
	in := u.Input
	in.Values = record.Config
	if len(record.Chart.Metadata.Dependencies)+len(u.Input.Chart.Dependencies()) == 0 {
		in.Chart = &chart.Chart{Chart: record.Chart}
	}
	return c.Source.Renderer.Landing(ctx, in, secrets)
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
