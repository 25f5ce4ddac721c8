package cloud

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
)

// neighbour is another cluster that Slipway made in the account.
type neighbour struct {
	name, region string
	sameOwner    bool
}

// ClusterObject is how a finding about another cluster names it.
func ClusterObject(name, region string) string { return "cluster " + name + " in " + region }

// neighboursOf finds the clusters that a blueprint may have been about before its name or region changed.
// A caller may list the roles of the whole account, though not read their tags. But the name of a cluster's role ends in a digest
// of its region, name and owner, against which a guess can be held.
func neighboursOf(b *blueprint.Blueprint, roles []string) (found []neighbour) {
	own := awsName(b, clusterRole)
	ownPrefix, _ := clusterOfRole(own)
	for _, role := range roles {
		prefix, isClusters := clusterOfRole(role)
		if !isClusters || role == own {
			continue
		}
		fits := func(name, owner, region string) bool {
			return role == awsName(&blueprint.Blueprint{Name: name, Owner: owner, Cluster: blueprint.Cluster{Region: region}}, clusterRole)
		}
		switch region := b.Cluster.Region; {
		case prefix == ownPrefix:
			regions := possibleRegions()
			if i := slices.IndexFunc(regions, func(other string) bool { return fits(b.Name, b.Owner, other) }); i >= 0 {
				found = append(found, neighbour{b.Name, regions[i], true})
			}
		case fits(prefix, b.Owner, region):
			found = append(found, neighbour{prefix, region, true})
		case fits(prefix, prefix, region):
			found = append(found, neighbour{prefix, region, false})
		}
	}
	return found
}

// clusterOfRole returns the cluster's name, as far as it fits in that of its role.
func clusterOfRole(role string) (name string, found bool) {
	i := strings.LastIndex(role, "-cluster-")
	if i < 0 || !strings.HasSuffix(role, digest(4, clusterRole)) {
		return "", false
	}
	return role[:i], true
}

// possibleRegions follows the pattern of AWS's names, so that it has the regions that open after this release.
func possibleRegions() (regions []string) {
	for area := range strings.FieldsSeq("af ap ca cn eu il me mx sa us eusc-de us-gov us-iso us-isob us-isof eu-isoe") {
		for direction := range strings.FieldsSeq("central north south east west northeast northwest southeast southwest") {
			for n := 1; n <= 9; n++ {
				regions = append(regions, fmt.Sprintf("%s-%s-%d", area, direction, n))
			}
		}
	}
	return regions
}

// announceCluster returns the effect of making the cluster, and warns if the blueprint seems to have left one behind.
func (p *planner) announceCluster() string {
	var beside []string
	for _, n := range neighboursOf(p.b, p.roleNames) {
		field, name := in("region"), n.name+" in "+n.region
		if n.region == p.b.Cluster.Region {
			field, name = []string{"name"}, n.name
		}
		beside = append(beside, name)
		if !n.sameOwner {
			continue
		}
		finding := diag.Warningf(diag.OtherCluster, p.b.Position(field...),
			"the owner %s already has the %s; this makes a second cluster, and neither moves nor deletes the first", p.b.Owner, ClusterObject(n.name, n.region)).
			WithFix("if one cluster is meant, put %s back; to remove the first, run down with its name and region", strings.Join(field, "."))
		finding.Object = ClusterObject(n.name, n.region)
		p.findings = append(p.findings, finding)
	}
	effect := "creates a new " + ClusterObject(p.b.Name, p.b.Cluster.Region)
	if len(beside) > 0 {
		effect += ", beside " + firstFew(beside)
	}
	return effect
}
