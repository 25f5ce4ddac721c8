package blueprint

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// Builder writes a blueprint in Go. Each call lies over the earlier ones as a file lies over those
// that it extends: maps merge, lists replace, a zero field changes nothing, and an add-on's values
// stay a layer of their own. Strings may hold ${{ references }}, paths lead from the working
// directory, and findings name the line of the call.
//
// A Builder copies what it is given. Several goroutines may Clone and Build one that none changes.
type Builder struct {
	calls []call
}

// call is what one call of a builder said, or why that could not be written down.
type call struct {
	at   diag.Position
	part *yamldoc.Node
	err  error
}

// New starts the blueprint of the cluster with this name.
func New(name string) *Builder {
	return new(Builder).add(Blueprint{APIVersion: APIVersion, Kind: Kind, Name: name})
}

// Clone returns a builder for another cluster, which starts as this one stands now.
func (b *Builder) Clone(name string) *Builder {
	return (&Builder{slices.Clone(b.calls)}).add(Blueprint{Name: name})
}

// With sets any fields, such as Owner, Vars, Secrets and Placement. The files in Extends go under all calls.
func (b *Builder) With(fields Blueprint) *Builder { return b.add(fields) }

// Cluster sets fields of the cluster, such as its region and version.
func (b *Builder) Cluster(cluster Cluster) *Builder { return b.add(Blueprint{Cluster: cluster}) }

// NewVPC has Slipway make the network, in place of an existing one that was named earlier.
func (b *Builder) NewVPC(cidr string) *Builder {
	return b.add(network(map[string]any{"cidr": cidr, "vpc": nil, "subnets": nil, "securityGroups": nil}))
}

// ExistingVPC puts the cluster in subnets of a VPC that Slipway never changes, in place of a new one.
func (b *Builder) ExistingVPC(id string, subnets ...string) *Builder {
	return b.add(network(map[string]any{"vpc": id, "subnets": subnets, "cidr": nil, "zones": nil, "nat": nil, "podCidr": nil, "endpoints": nil}))
}

// network is a part that can hold null, which removes a field.
func network(fields map[string]any) any {
	return map[string]any{"cluster": map[string]any{"network": fields}}
}

// NodeGroup adds a node group, or sets fields of the one with this name.
func (b *Builder) NodeGroup(name string, group NodeGroup) *Builder {
	return b.add(Blueprint{Cluster: Cluster{NodeGroups: map[string]NodeGroup{name: group}}})
}

// Addons switches on add-ons of the catalog.
func (b *Builder) Addons(names ...string) *Builder { return b.add(switched(names, true)) }

// Without switches add-ons off. Only Addons, or Enabled, switches one on again.
func (b *Builder) Without(names ...string) *Builder { return b.add(switched(names, false)) }

func switched(names []string, on bool) Blueprint {
	addons := map[string]Addon{}
	for _, name := range names {
		addons[name] = Addon{Enabled: &on}
	}
	return Blueprint{Addons: addons}
}

// Addon adds an add-on with settings, or sets fields of the one with this name.
func (b *Builder) Addon(name string, addon Addon) *Builder {
	return b.add(Blueprint{Addons: map[string]Addon{name: addon}})
}

// Team adds a team, or sets fields of the one with this name.
func (b *Builder) Team(name string, team Team) *Builder {
	return b.add(Blueprint{Teams: map[string]Team{name: team}})
}

// GitOps hands add-ons and workloads to Argo CD or Flux.
func (b *Builder) GitOps(gitOps GitOps) *Builder { return b.add(Blueprint{GitOps: gitOps}) }

// add must be called by the exported function itself, whose caller's line it takes.
func (b *Builder) add(part any) *Builder {
	_, file, line, _ := runtime.Caller(2)
	// Paths lead from the folder of the file that holds them, and a bare name's is the working directory.
	c := call{at: diag.Position{File: filepath.Base(file), Line: line}}
	c.part, c.err = yamldoc.Of(part, c.at)
	b.calls = append(b.calls, c)
	return b
}

// Build returns what [Load] would for the same blueprint in a file. Problems are returned as diag.Findings.
func (b *Builder) Build(ctx context.Context) (*Blueprint, error) {
	var l loader
	var docs []*yamldoc.Node
	var findings diag.Findings
	for _, c := range b.calls {
		if c.err != nil {
			findings = append(findings, diag.Errorf(diag.InvalidBlueprint, c.at, "%v", c.err).WithFix("use only values that can be written as JSON"))
			continue
		}
		// The loader takes apart what it is given.
		doc := c.part.Copy()
		if err := l.extend(ctx, doc); err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	if len(b.calls) == 0 {
		findings = append(findings, diag.Errorf(diag.InvalidBlueprint, diag.Position{}, "the builder is empty").WithFix("start with blueprint.New"))
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	l.docs, l.own, l.calls = append(l.docs, docs...), lastValues(docs), len(docs)
	return l.blueprint()
}

// lastValues finds, for each add-on and component, the last call that gave it values.
func lastValues(docs []*yamldoc.Node) map[string]*yamldoc.Node {
	last := map[string]*yamldoc.Node{}
	for _, doc := range docs {
		eachAddon(doc.Get("addons"), "", func(key string, addon *yamldoc.Node) {
			if addon.Get("values") != nil || addon.Get("valuesFiles") != nil {
				last[key] = addon
			}
		})
	}
	return last
}
