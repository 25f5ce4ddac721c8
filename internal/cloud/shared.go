package cloud

import (
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// karpenterAddon is the add-on that Karpenter's role, queue and rules serve.
const karpenterAddon = "karpenter"

// addon returns the add-on that a resource serves, or "".
func (o *object) addon() string {
	if name := o.tags[tagAddon]; name != "" {
		return name
	}
	key := o.key()
	if o.resourceType == typeEventRule || o.resourceType == typeDiscovery || o.resourceType == typeQueue ||
		key == karpenterRole || key == profileKey(karpenterRole) || o.resourceType == typeAccess && strings.Contains(key, "-karpenter-node-") {
		return karpenterAddon
	}
	return ""
}

// unmanaged reports whether a resource serves an add-on that the blueprint lets go of.
func (p *planner) unmanaged(o *object) bool {
	return o.addon() != "" && slices.Contains(p.spec.Unmanaged, o.addon())
}

// staysAsOthers reports whether a resource will, after this run, exist and serve someone else.
func (p *planner) staysAsOthers(o *object) bool {
	return !p.owns(o.tags) || p.unmanaged(o) || slices.Contains(p.staying, o.addon())
}

// spareCore splits off the add-ons that a cluster which lives on cannot do without, and their identities.
func (p *planner) spareCore(objects []*object) (rest []*object, spared []string) {
	for _, o := range objects {
		if o.resourceType == typeAddon && o.tags[tagCore] != "" {
			p.staying = append(p.staying, o.addon())
		}
	}
	core, rest := split(objects, func(o *object) bool { return slices.Contains(p.staying, o.addon()) })
	return rest, mapSlice(core, func(o *object) string { return o.String() + " (the cluster needs it)" })
}

// planUntagging takes our tags off what serves an unmanaged add-on, and changes nothing else of it.
func (p *planner) planUntagging(objects []*object) {
	for _, o := range objects {
		if !p.unmanaged(o) || p.claimed[o.String()] {
			continue
		}
		p.claim(o)
		step := p.add(p.unusedStepID(o), plan.Update, o.String()+" is no longer managed, and stays as it is")
		step.Addon = o.addon()
		ours := slices.DeleteFunc(o.tags.keys(), func(key string) bool { return !strings.HasPrefix(key, tagPrefix) })
		step.Ops = ops(o.untag(ours))
	}
}

// usedByOthers says who else relies on a resource of ours that a cluster has only one of, or returns "".
func (p *planner) usedByOthers(o *object) string {
	var users []string
	switch {
	case o.resourceType == typeAddon && o.id == identityAgent && !p.Facts().AutoMode:
		for _, l := range p.children.associations {
			if p.staysAsOthers(&l.object) {
				users = append(users, *l.v.Namespace+"/"+*l.v.ServiceAccount)
			}
		}
	case o.resourceType == typeOIDCProvider && o.id == p.providerARN():
		for _, arn := range p.federated {
			if role := byID(p.roles, arn); role == nil || p.staysAsOthers(&role.object) {
				users = append(users, arn)
			}
		}
	}
	return show(users)
}

// spareShared splits off what others still rely on. It stays ours, so a later run removes it once they have gone.
func (p *planner) spareShared(objects []*object) (rest []*object, spared []string) {
	for _, o := range objects {
		users := p.usedByOthers(o)
		if users == "" {
			rest = append(rest, o)
			continue
		}
		p.add(p.unusedStepID(o), plan.None, o.String()+" stays for "+users)
		spared = append(spared, o.String()+" (used by "+users+")")
	}
	return rest, spared
}
