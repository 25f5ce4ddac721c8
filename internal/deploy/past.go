package deploy

import (
	"context"
	"slices"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/secret"
)

// past is what a release's records tell of the secrets that its live objects may hold.
type past struct {
	// landings say where each revision put its secrets, or the values that secrets now replace.
	landings []*render.Landing
	// undeclared is set when the release gains a secret, whose predecessor no record names and may be anywhere.
	undeclared bool
}

// recall notes the past of a release that is to get a new revision.
func (l *live) recall(ctx context.Context, u *render.Unit, earlier *release.Earlier) {
	if l.session.options.ShowSecrets {
		return
	}
	var p past
	declared := 0
	for _, record := range earlier.Records {
		secrets := secret.Replaced(record.Config, u.Input.Values, u.Secrets)
		secrets = append(secrets, secret.Among(record.Config, u.Secrets)...)
		if record.Note != nil {
			secrets = append(secrets, secret.Among(record.Config, record.Note.Secrets)...)
			declared = len(record.Note.Secrets)
		}
		landing := l.landingOf(ctx, u, record, secrets)
		if landing != nil {
			p.landings = append(p.landings, landing)
			secrets = append(secrets, landing.Parts()...)
		}
		// The server may quote a live value when it refuses the new one.
		l.session.Masker.AddParts(secrets...)
	}
	p.undeclared = len(u.Secrets) > declared
	l.pasts.Store(u.Key, p)
}

// landingOf renders a record's values again. A record lacks its chart's subcharts, so today's chart may have to do.
func (l *live) landingOf(ctx context.Context, u *render.Unit, record *release.Record, secrets []string) *render.Landing {
	if len(secrets) == 0 {
		return nil
	}
	in := u.Input
	in.Values = record.Config
	if len(record.Chart.Metadata.Dependencies)+len(u.Input.Chart.Dependencies()) == 0 {
		in.Chart = &chart.Chart{Chart: record.Chart}
	}
	return l.session.renderer.Landing(ctx, in, secrets)
}

// concealer gathers what is known of the secrets in one object.
func (l *live) concealer(ref kube.Ref) concealer {
	c := concealer{ref: ref, masker: &l.session.Masker}
	for _, u := range l.wanted.result.Units {
		if !slices.ContainsFunc(u.All(), func(o *chart.Object) bool { return o.ID() == ref.ID() }) {
			continue
		}
		stored, _ := l.pasts.Load(u.Key)
		c.past, _ = stored.(past)
		c.landing = u.Landing
	}
	return c
}
