package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/session"
)

// Values returns what Helm or EKS gets for ADDON or ADDON/COMPONENT. Only that component's chart is needed.
func Values(ctx context.Context, s *session.Session, key string) (*resolve.Values, diag.Findings, []string, error) {
	target, err := prepare(ctx, s)
	if err != nil {
		return nil, nil, nil, err
	}
	state := s.Source.Resolve(ctx, target)
	if err := s.Source.Report(state).Err(); err != nil {
		return nil, nil, nil, err
	}
	c, err := pick(state.Components, key)
	if err != nil {
		return nil, nil, nil, err
	}
	values, more := s.Source.Renderer.Values(ctx, c, target.Kubernetes)
	state.Findings = slices.DeleteFunc(state.Findings, func(f diag.Finding) bool { return f.Addon != c.Addon })
	findings := s.Source.Report(state, more)
	return values, findings, target.Notes, findings.Err()
}

// pick finds a component by its key, or by its add-on's name if only one of the parts takes values.
func pick(components []*resolve.Component, key string) (*resolve.Component, error) {
	var keys, parts []string
	var only *resolve.Component
	for _, c := range components {
		if c.Key == key {
			return c, nil
		}
		keys = append(keys, c.Key)
		if c.Addon == key && (c.Chart != nil || c.EKS != nil) {
			only, parts = c, append(parts, c.Key)
		}
	}
	switch len(parts) {
	case 0:
		return nil, resolve.NoSuchAddon(key, keys)
	case 1:
		return only, nil
	}
	return nil, fmt.Errorf("%s has several components; name one of: %s", key, strings.Join(parts, ", "))
}
