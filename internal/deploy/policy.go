package deploy

import (
	"context"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/render"
)

// Policy returns the IAM policy that a caller needs. It needs neither charts, secrets nor credentials.
func (s *Session) Policy(ctx context.Context, readOnly bool) (cloud.Document, error) {
	if err := cloud.Check(s.base).Err(); err != nil {
		return cloud.Document{}, err
	}
	f := standIns(s.base)
	b, components, findings := s.components(ctx, f)
	if err := findings.Err(); err != nil {
		return cloud.Document{}, err
	}
	v := &view{desired: &desired{facts: f, blueprint: b, result: &render.Result{}}}
	for _, c := range components {
		v.result.Units = append(v.result.Units, &render.Unit{Component: c, Rendering: &chart.Rendering{}})
	}
	return cloud.Policy(b, s.spec(ctx, v), readOnly).ForAnyAccount(StandInAccount), nil
}
