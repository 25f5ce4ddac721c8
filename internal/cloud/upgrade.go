package cloud

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

// minor returns 36 for "1.36", and 0 for what is no version.
func minor(version string) int {
	text, found := strings.CutPrefix(version, "1.")
	if n, err := strconv.Atoi(text); found && err == nil && n > 0 && strconv.Itoa(n) == text {
		return n
	}
	return 0
}

func versionOf(minor int) string { return "1." + strconv.Itoa(minor) }

// observedVersion is empty if there is no cluster to keep.
func (s *State) observedVersion() string {
	if s.cluster == nil || s.cluster.deleting {
		return ""
	}
	return deref(s.cluster.v.Version)
}

// HoldVersion has plans leave a cluster that exists at its version of Kubernetes.
func (s *State) HoldVersion() { s.versionHeld = s.observedVersion() != "" }

// targetVersion is the version that the cluster has after the run. Nothing is downgraded.
func (s *State) targetVersion() string {
	if c := s.b.Cluster; c.Managed() && !s.versionHeld && minor(c.Version) > minor(s.observedVersion()) {
		return c.Version
	}
	return s.observedVersion()
}

// planUpgrade plans each minor hop: control plane, add-ons, nodes. The nodes of the last hop are left to their
// groups' own steps, so that other changes ride along and nodes are replaced once. The first hop is the
// observed version itself, where an interrupted run may have left add-ons or nodes behind.
func (p *planner) planUpgrade(ctx context.Context) {
	from, to := minor(p.observedVersion()), minor(p.targetVersion())
	if from != to && !p.checkOffered(ctx) || from == 0 || p.versionHeld {
		return
	}
	installed := map[string]string{}
	previous := ClusterStep()
	for n := from; n <= to; n++ {
		version := versionOf(n)
		add := func(part, reason string, changes []plan.Change, tasks []task) {
			if len(tasks) == 0 {
				return
			}
			step := p.add(graph.AWS.ID("upgrade/"+version+"/"+part), plan.Update, reason+" to Kubernetes "+version)
			step.Changes = changes
			step.Ops = ops(inParallel(tasks))
			step.Need(previous, "an upgrade goes control plane, add-ons, nodes, one minor version at a time")
			previous = step.ID
			p.lastHop = step
		}
		if n > from {
			add("control-plane", "the control plane moves", changed("version", versionOf(n-1), version), []task{p.upgradeControlPlane(version)})
			p.graph.Step(APIStep()).Need(previous, "the API server restarts for it")
		}
		changes, tasks := p.hopAddons(ctx, version, n == to, installed)
		add("addons", "the managed add-ons move", changes, tasks)
		if n < to {
			changes, tasks = p.hopNodes(version, n > from)
			add("nodes", "the node groups move", changes, tasks)
		}
	}
	p.afterUpgrade(p.graph.Step(NodesStep()))
}

func (p *planner) afterUpgrade(step *graph.Step) {
	if p.lastHop != nil {
		step.Need(p.lastHop.ID, "the upgrade comes first")
	}
}

func (p *planner) checkOffered(ctx context.Context) bool {
	all, err := pages(ctx, eks.NewDescribeClusterVersionsPaginator(p.eks, &eks.DescribeClusterVersionsInput{}),
		func(o *eks.DescribeClusterVersionsOutput) []ekstypes.ClusterVersionInformation {
			return o.ClusterVersions
		})
	var offered []string
	for _, v := range all {
		if v.VersionStatus != ekstypes.VersionStatusUnsupported {
			offered = append(offered, deref(v.ClusterVersion))
		}
	}
	if p.ok(err) && !slices.Contains(offered, p.targetVersion()) {
		p.fail(diag.VersionSupport, in("version"), "use one of: "+show(offered), "EKS does not offer Kubernetes %s in %s", p.targetVersion(), p.b.Cluster.Region)
	}
	return slices.Contains(offered, p.targetVersion())
}

func (p *planner) upgradeControlPlane(version string) task {
	r := resource[clusterInfo]{what: "the cluster", find: p.findCluster, onRead: p.recordCluster, limit: eksLimit}
	return func(ctx context.Context, report report) error {
		return retry(ctx, report, func() error {
			l, err := r.await(ctx, report, nil, clusterBusy)
			if err != nil || minor(deref(l.v.Version)) >= minor(version) {
				return err
			}
			out, err := p.eks.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{Name: &p.b.Name, Version: &version})
			if err != nil {
				return err
			}
			if err := p.awaitUpdate(ctx, report, out.Update, eks.DescribeUpdateInput{}); err != nil {
				return err
			}
			return errOf(r.await(ctx, report, nil, clusterBusy))
		})
	}
}

// hopAddons moves our add-ons to a Kubernetes version. installed carries their versions from hop to hop.
func (p *planner) hopAddons(ctx context.Context, kubernetes string, last bool, installed map[string]string) (changes []plan.Change, tasks []task) {
	for _, a := range p.spec.Addons {
		l := byID(p.children.addons, a.Name)
		if l == nil || !p.owns(l.tags) || l.deleting || l.v.Status == ekstypes.AddonStatusCreateFailed {
			continue
		}
		if chosenFor := l.tags[tagKubernetes]; minor(chosenFor) >= minor(kubernetes) || chosenFor == "" && kubernetes == p.observedVersion() {
			continue
		}
		from := cmp.Or(installed[a.Name], deref(l.v.AddonVersion))
		to := cmp.Or(versionFor(p.addonVersions(ctx, a.Name, kubernetes), a.Version, from), from)
		installed[a.Name] = to
		changes = append(changes, changed(a.Name, from, to)...)
		tasks = append(tasks, func(ctx context.Context, report report) error {
			return retry(ctx, report, func() error { return p.moveAddon(ctx, report, a, to, kubernetes, last) })
		})
	}
	return changes, tasks
}

func (p *planner) moveAddon(ctx context.Context, report report, a Addon, version, kubernetes string, last bool) error {
	r := resource[ekstypes.Addon]{what: "add-on " + a.Name, find: withName(p.findAddon, a.Name), limit: addonLimit}
	l, err := r.await(ctx, report, nil, func(v ekstypes.Addon) (string, error) {
		return waitIf(v.Status == ekstypes.AddonStatusUpdating, "add-on "+a.Name+" is being updated"), nil
	})
	if err != nil {
		return err
	}
	if deref(l.v.AddonVersion) != version {
		input := eks.UpdateAddonInput{AddonVersion: &version, ConfigurationValues: l.v.ConfigurationValues, ServiceAccountRoleArn: l.v.ServiceAccountRoleArn}
		// The blueprint's values were checked against the last version's schema only.
		if last {
			values, err := a.configuration()
			if err != nil {
				return err
			}
			input.ConfigurationValues = &values
		}
		if err := p.updateAddon(ctx, report, a.Name, input); err != nil {
			return err
		}
	}
	return l.tag(tags{tagKubernetes: kubernetes})(ctx, report)
}

// hopNodes brings every managed group of ours level with the control plane, as EKS demands before the next hop.
func (p *planner) hopNodes(version string, between bool) (changes []plan.Change, tasks []task) {
	for _, l := range p.children.nodeGroups {
		from, name := deref(l.v.Version), strings.TrimPrefix(l.key(), nodeGroupKey(""))
		if !p.owns(l.tags) || l.deleting || minor(from) >= minor(version) || l.v.Status == ekstypes.NodegroupStatusCreateFailed {
			continue
		}
		if l.v.AmiType == ekstypes.AMITypesCustom {
			p.fail(diag.VersionMismatch, in("nodeGroups", name, "ami"), "raise cluster.version by one at a time, each time with an image for that version",
				"node group %s has its own image, so Slipway cannot take it through Kubernetes %s", name, version)
			continue
		}
		if between {
			from = versionOf(minor(version) - 1)
		}
		changes = append(changes, changed(l.id, from, version)...)
		tasks = append(tasks, func(ctx context.Context, report report) error {
			r := resource[ekstypes.Nodegroup]{what: l.String(), find: withName(p.findNodeGroup, l.id), limit: 3 * eksLimit}
			return retry(ctx, report, func() error {
				now, err := r.await(ctx, report, nil, nodeGroupBusy)
				if err != nil || minor(deref(now.v.Version)) >= minor(version) {
					return err
				}
				return p.rollNodeGroup(ctx, report, l.id, eks.UpdateNodegroupVersionInput{Version: &version, Force: p.b.Cluster.NodeGroups[name].Update.Force})
			})
		})
	}
	return changes, tasks
}

// supportEnds returns the last days of standard and of extended support, where they are known.
func supportEnds(version string) (standard, extended time.Time) {
	dates := map[string]string{
		"1.31": "2025-11-26", "1.32": "2026-03-23", "1.33": "2026-07-29", "1.34": "2026-12-02", "1.35": "2027-03-27", "1.36": "2027-08-02",
	}
	standard, _ = time.Parse(time.DateOnly, dates[version])
	return standard, standard.AddDate(1, 0, 0)
}

// oldestKnown is the first version in the table. All before it have ended.
const oldestKnown = 31

// CheckSupport says whether EKS has ended the version of a cluster of ours, or charges extra for it. It is no part of
// Check, since such a cluster can still be reached and deleted. A version newer than the table is left to EKS.
func CheckSupport(b *blueprint.Blueprint, now time.Time) diag.Findings {
	version, at := b.Cluster.Version, b.Position(in("version")...)
	switch standard, extended := supportEnds(version); {
	case minor(version) == 0 || !b.Cluster.Managed():
	case minor(version) < oldestKnown || !standard.IsZero() && now.After(extended):
		return diag.Findings{diag.Errorf(diag.VersionSupport, at, "EKS no longer supports Kubernetes %s", version).WithFix("raise cluster.version")}
	case !standard.IsZero() && now.After(standard):
		return diag.Findings{diag.Warningf(diag.VersionSupport, at, "Kubernetes %s left standard support on %s: EKS charges extra for it, and ends it on %s",
			version, standard.Format(time.DateOnly), extended.Format(time.DateOnly)).WithFix("raise cluster.version")}
	}
	return nil
}
