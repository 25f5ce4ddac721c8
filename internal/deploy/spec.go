package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// spec says what the add-ons and teams need of AWS.
func (s *Session) spec(ctx context.Context, v *view) cloud.Spec {
	spec := cloud.Spec{Adopt: s.options.Adopt, Roles: hubRoles(v.blueprint), Mask: s.Masker.Text}
	spec.Unmanaged = s.unmanagedAddons()
	if v.surveyed != nil {
		spec.Purge = v.surveyed.purgeable()
	}
	for _, grant := range resolve.Access(v.blueprint) {
		spec.Access = append(spec.Access, cloud.Access(grant))
	}
	for _, u := range v.result.Units {
		spec.Autoscaled = spec.Autoscaled || u.Has(catalog.NodeAutoscaler)
		// An unwired Karpenter has another tool's queue and node role, and only node pools of ours need more.
		served := !resolve.Unwired(v.blueprint.Addons[u.Addon]) || len(v.blueprint.Cluster.NodePools) > 0
		spec.Karpenter = spec.Karpenter || u.Has(catalog.Karpenter) && served
		spec.Endpoints = append(spec.Endpoints, u.Part.Endpoints...)
		spec.NodePolicies = append(spec.NodePolicies, u.Part.NodePolicies...)
		spec.WebhookPorts = append(spec.WebhookPorts, webhookPorts(u.Objects)...)
		if id := u.Identity; id != nil {
			identity := cloud.Identity{
				Key: u.Key, Addon: u.Addon, Namespace: id.Namespace, ServiceAccount: id.ServiceAccount,
				Policies: id.Policies, Domains: id.Domains, IRSA: id.IRSA, Role: id.Role, Position: id.Position,
			}
			if id.Policy != nil {
				identity.Policy = s.late(ctx, v, u, func(c *resolve.Component) map[string]any { return c.Identity.Policy })
			}
			spec.Identities = append(spec.Identities, identity)
		}
		if u.EKS != nil {
			_, listed := v.blueprint.Addons[u.Addon]
			spec.Addons = append(spec.Addons, cloud.Addon{
				Key: u.Key, Addon: u.Addon, Name: u.EKS.Name, Version: u.EKS.Version, BeforeNodes: u.EKS.BeforeNodes,
				Core: u.Has(catalog.Core), Implied: !listed, NoWait: s.skipsWait(u), Timeout: u.Timeout, Position: u.Position,
				Values: s.late(ctx, v, u, configuration), PositionOf: positionIn(u.Users), Inherits: v.surveyed != nil && v.surveyed.inherits(u),
			})
		}
	}
	spec.Endpoints = slices.Compact(slices.Sorted(slices.Values(spec.Endpoints)))
	spec.WebhookPorts = slices.Compact(slices.Sorted(slices.Values(spec.WebhookPorts)))
	return spec
}

func (s *Session) unmanagedAddons() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.base.Addons)), func(name string) bool { return !s.unmanaged(name) })
}

func configuration(c *resolve.Component) map[string]any {
	values, _ := c.Values(nil)
	return values.Map
}

// positionIn returns a function that says where the highest of some layers that has a key sets it.
func positionIn(layers []resolve.Layer) func(path ...string) diag.Position {
	return func(path ...string) diag.Position {
		for n := len(path); n > 0; n-- {
			for _, layer := range slices.Backward(layers) {
				if layer.At != nil && kube.Field(layer.Values, path[:n]...) != nil {
					return layer.At(path...)
				}
			}
		}
		return diag.Position{}
	}
}

// late returns a function that works something out from the facts as they are when it is called.
func (s *Session) late(ctx context.Context, v *view, u *render.Unit, pick func(*resolve.Component) map[string]any) func() (map[string]any, error) {
	return func() (map[string]any, error) {
		if v.aws == nil || !holdsStandIn(pick(u.Component)) {
			return pick(u.Component), nil
		}
		_, components, findings := s.components(context.WithoutCancel(ctx), v.facts.with(v.aws.Facts()))
		for _, c := range components {
			if c.Key == u.Key {
				return pick(c), nil
			}
		}
		return nil, fmt.Errorf("the blueprint's files changed during the run: %w", findings)
	}
}

func holdsText(values map[string]any, texts ...string) bool {
	data, _ := json.Marshal(values)
	return slices.ContainsFunc(texts, func(text string) bool {
		quoted, _ := json.Marshal(text)
		return text != "" && strings.Contains(string(data), string(quoted[1:len(quoted)-1]))
	})
}

func holdsStandIn(values map[string]any) bool { return holdsText(values, StandInVPC, StandInServer) }
