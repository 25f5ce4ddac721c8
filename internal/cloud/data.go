package cloud

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/plan"
)

const (
	dataKey = "data"
	// tagRetain marks data whose policy was Retain, which is no longer known once the cluster has gone.
	tagRetain = tagPrefix + "retain"
)

// Volumes holds the ids of a cluster's volumes and snapshots. One that is in no list has no known policy, and stays.
type Volumes struct {
	// Deletable have the policy Delete, and Retained the policy Retain. Others serve another tool's or owner's release.
	Deletable, Retained, Others []string
}

// ebsData is a volume or a snapshot, with the time at which it was made.
type ebsData = live[time.Time]

// findData returns the volumes and snapshots that were made for the claims of a cluster of ours.
// Those of a cluster that lives on are reached through their claims, not here.
func (s *State) findData(ctx context.Context) ([]*ebsData, error) {
	if !s.b.Cluster.Managed() || s.cluster != nil && !s.ownsCluster() {
		return nil, nil
	}
	volumes, err := pages(ctx, ec2.NewDescribeVolumesPaginator(s.ec2, &ec2.DescribeVolumesInput{Filters: s.controllerFilter()}),
		func(o *ec2.DescribeVolumesOutput) []ec2types.Volume { return o.Volumes })
	if err != nil {
		return nil, fmt.Errorf("list the cluster's volumes: %w", err)
	}
	var found []*ebsData
	add := func(made *time.Time, o object) {
		if s.ofCluster(o.tags) {
			found = append(found, &ebsData{o, deref(made)})
		}
	}
	for _, v := range volumes {
		nodeDisk := slices.ContainsFunc(v.Attachments, func(a ec2types.VolumeAttachment) bool { return deref(a.DeleteOnTermination) })
		if !nodeDisk && v.State != ec2types.VolumeStateDeleting && v.State != ec2types.VolumeStateDeleted {
			remove := request(s.ec2.DeleteVolume, ec2.DeleteVolumeInput{VolumeId: v.VolumeId})
			add(v.CreateTime, s.ec2Object("volume", v.VolumeId, v.Tags, deleteNow(remove)))
		}
	}
	snapshots, err := pages(ctx, ec2.NewDescribeSnapshotsPaginator(s.ec2, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: s.controllerFilter()}),
		func(o *ec2.DescribeSnapshotsOutput) []ec2types.Snapshot { return o.Snapshots })
	if err != nil {
		return nil, fmt.Errorf("list the cluster's snapshots: %w", err)
	}
	for _, v := range snapshots {
		// Backup tools copy a volume's tags to their snapshots, which are not ours to delete.
		if fromEC2Tags(v.Tags)["CSIVolumeSnapshotName"] != "" {
			remove := request(s.ec2.DeleteSnapshot, ec2.DeleteSnapshotInput{SnapshotId: v.SnapshotId})
			add(v.StartTime, s.ec2Object("snapshot", v.SnapshotId, v.Tags, deleteNow(remove)))
		}
	}
	return found, nil
}

func describeData(data []*ebsData) []string {
	var names []string
	for _, o := range data {
		name := "EBS " + o.String()
		if claim := o.tags["kubernetes.io/created-for/pvc/name"]; claim != "" {
			name += " (claim " + o.tags["kubernetes.io/created-for/pvc/namespace"] + "/" + claim + ")"
		}
		if o.tags[tagRetain] != "" {
			name += ", whose policy is Retain"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// planData plans the tags and the deletion of the volumes and snapshots, and returns those that stay.
func (p *planner) planData(ctx context.Context, t Teardown, sweeps []*graph.Step) (staying []*ebsData, err error) {
	data, err := p.findData(ctx)
	if err != nil {
		return nil, err
	}
	if t.Volumes != nil {
		p.planDataTags(data, t)
	}
	// A cluster that cannot be asked may have taken an older volume into use, under any policy.
	unread := t.Volumes == nil && p.ownsCluster() && !p.cluster.deleting
	going, staying := split(data, func(o *ebsData) bool { return t.DeleteData && !unread && p.disposable(o) })
	if len(going) == 0 && (!t.DeleteData || t.Volumes == nil) {
		return staying, nil
	}
	step := p.add(graph.AWS.ID(dataKey), plan.Delete, "the cluster's volumes and snapshots go with --delete-data")
	step.Changes = mapSlice(describeData(going), func(name string) plan.Change { return plan.Change{From: name} })
	step.Effects = effectIf(len(going) > 0, "deletes the data on %s"+forGood, firstFew(describeData(going)))
	step.Basis.Digest = p.b.Name
	step.Ops = ops(func(ctx context.Context, report report) error { return p.deleteData(ctx, report, t.Volumes, staying) })
	step.Need(DrainedStep(), "workloads may rely on it")
	needAll(step, sweeps, "a volume must be detached first")
	return staying, nil
}

// dataTags returns the tags that a volume or snapshot should gain and lose.
// Ours are the proof, for a run that comes after the cluster, that its policy was read and was Delete.
func (s *State) dataTags(o *ebsData, known *Volumes) (set tags, unset []string) {
	switch {
	case slices.Contains(known.Retained, o.id):
		if o.tags[tagRetain] == "" {
			set = tags{tagRetain: "true"}
		}
	case slices.Contains(known.Others, o.id):
		if s.owns(o.tags) {
			unset = []string{tagOwner, tagCluster, tagResource}
		}
	case slices.Contains(known.Deletable, o.id) && !s.owns(o.tags) && s.madeInOurCluster(o):
		set = tags{tagOwner: s.b.Owner, tagCluster: s.b.Name, tagResource: dataKey}
	}
	return set, unset
}

// planDataTags adds VolumesStep, and gives data the tags that it will have after that.
func (p *planner) planDataTags(data []*ebsData, t Teardown) {
	step := p.add(VolumesStep(), plan.Update, "volumes and snapshots are tagged with their policy, which only the cluster knows")
	p.graph.Step(DrainedStep()).Need(step.ID, "only the cluster knows which volumes are to be retained")
	for _, o := range data {
		set, unset := p.dataTags(o, t.Volumes)
		for _, key := range set.keys() {
			step.Changes = append(step.Changes, plan.Change{Object: o.String(), Field: "tags." + key, To: set[key]})
			o.tags[key] = set[key]
		}
		for _, key := range unset {
			step.Changes = append(step.Changes, plan.Change{Object: o.String(), Field: "tags." + key, From: o.tags[key]})
			delete(o.tags, key)
		}
	}
	step.Ops = ops(func(ctx context.Context, report report) error {
		known := t.Volumes
		if t.Reread != nil {
			// This finds the volumes that were made since the plan. If it fails, they stay.
			if now, err := t.Reread(ctx); err == nil {
				*known = Volumes{slices.Concat(known.Deletable, now.Deletable), slices.Concat(known.Retained, now.Retained), slices.Concat(known.Others, now.Others)}
			}
		}
		return p.tagData(ctx, report, known)
	})
}

// madeInOurCluster tells our cluster's data from that of an earlier one with the same name, which has the same tags.
// The cluster's role is made before the cluster and outlasts it, so it dates the cluster for a run that resumes.
func (s *State) madeInOurCluster(o *ebsData) bool {
	if role := byKey(s.roles, clusterRole); role != nil && !o.v.Before(deref(role.v.CreateDate)) {
		return s.hadCluster()
	}
	return s.ownsCluster() && !o.v.Before(deref(s.cluster.v.CreatedAt))
}

// disposable reports whether --delete-data may delete a volume or snapshot.
func (s *State) disposable(o *ebsData) bool {
	return o.tags[tagRetain] == "" && s.owns(o.tags)
}

// Kept lists what is left after Down's steps have run.
func (s *State) Kept(ctx context.Context) ([]string, error) {
	data, err := s.findData(ctx)
	return append(describeData(data), s.spared...), err
}

func (s *State) tagData(ctx context.Context, report report, known *Volumes) error {
	data, err := s.findData(ctx)
	for _, o := range data {
		if err := o.retag(s.dataTags(o, known))(ctx, report); ignoreMissing(err) != nil {
			return fmt.Errorf("tag %s: %w", o, err)
		}
	}
	return err
}

func (s *State) deleteData(ctx context.Context, report report, known *Volumes, staying []*ebsData) error {
	data, err := s.findData(ctx)
	for _, o := range data {
		if known != nil {
			// EC2 may not have listed a new volume yet when the others were tagged.
			set, _ := s.dataTags(o, known)
			maps.Copy(o.tags, set)
		}
		if s.disposable(o) && byID(staying, o.id) == nil {
			if err := o.remove(ctx, report); err != nil {
				return fmt.Errorf("delete %s: %w", o, err)
			}
		}
	}
	return err
}
