package cloud

import (
	"context"
	"maps"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	r53types "github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/eks-slipway/slipway/diag"
)

// related reports whether two domains are the same, or one is under the other.
func related(a, b string) bool {
	a, b = "."+strings.ToLower(strings.Trim(a, ".")), "."+strings.ToLower(strings.Trim(b, "."))
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// hostedZones returns, for each domain, the ids of the public and private zones that can hold names under it.
func (c *Client) hostedZones(ctx context.Context, domains []string) (map[string][]string, error) {
	zones, err := pages(ctx, route53.NewListHostedZonesPaginator(route53.NewFromConfig(c.config), &route53.ListHostedZonesInput{}),
		func(o *route53.ListHostedZonesOutput) []r53types.HostedZone { return o.HostedZones })
	ids := map[string][]string{}
	for _, domain := range domains {
		for _, zone := range zones {
			if related(domain, deref(zone.Name)) {
				ids[domain] = append(ids[domain], path.Base(deref(zone.Id)))
			}
		}
	}
	return ids, err
}

// zonesFor returns the ARNs of the zones that serve an identity's domains.
func (p *planner) zonesFor(ctx context.Context, id Identity) (arns []string) {
	if len(id.Domains) == 0 {
		return nil
	}
	zones, err := p.hostedZones(ctx, id.Domains)
	for _, domain := range id.Domains {
		if p.ok(err) && len(zones[domain]) == 0 {
			p.findings = append(p.findings, diag.Warningf(diag.InvalidBlueprint, id.Position,
				"account %s has no hosted zone for %s, so no record can be made there", p.caller.Account, domain).
				WithFix("check the name, or create the zone and run up again").For(id.Addon))
		}
		for _, zone := range zones[domain] {
			arns = append(arns, arnOf(p.b, "route53", "", "", "hostedzone/"+zone))
		}
	}
	return sortedSet(arns)
}

// limitToZones returns a policy whose statements about every zone are about only these.
func (p *planner) limitToZones(document map[string]any, zones []string) map[string]any {
	statements, _ := document["Statement"].([]any)
	kept := []any{}
	for _, item := range statements {
		statement, _ := item.(map[string]any)
		if statement["Resource"] != any(arnOf(p.b, "route53", "", "", "hostedzone/*")) {
			kept = append(kept, item)
		} else if len(zones) > 0 {
			statement = maps.Clone(statement)
			statement["Resource"] = zones
			kept = append(kept, statement)
		}
	}
	document = maps.Clone(document)
	document["Statement"] = kept
	return document
}
