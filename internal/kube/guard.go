package kube

import (
	"context"
	"slices"
)

// Guard stands before every deletion. It deletes no data, directly or by cascade, and only the UID that it looked at.
type Guard struct {
	Cluster *Client
	// Owner is put on the data that a deletion leaves behind, by which a later deletion of data finds it.
	Owner string
	// Expendable says, from an object's metadata, whether it may be lost. It is nil unless the user asked to delete data.
	Expendable func(live map[string]any) bool
}

// Deletion asks for some objects to go. Its functions judge a live object by its metadata, and may be nil.
type Deletion struct {
	Refs []Ref
	// Belongs says whether an object is the caller's. All others are passed over.
	Belongs func(live map[string]any) bool
	// Spare says whether an object must stay, as data does.
	Spare func(live map[string]any) bool
	// Key says whether an object holds a password to data. It stays if a claim does: one that the deletion leaves behind,
	// or one of which Claim says that it is the caller's.
	Key, Claim func(live map[string]any) bool
	// KeysOf is the release that has such passwords, if any.
	KeysOf string
}

// Verdict is what a deletion comes to.
type Verdict struct {
	// Going are deleted, and Swept is the expendable data that goes with them.
	Going, Swept []map[string]any
	// Kept are the objects that were asked for and stay, and the data that the others leave behind.
	Kept []map[string]any

	// cuts are the owner references that must go first.
	cuts []link
	// keys are those of Kept that stay for a claim's sake.
	keys []map[string]any
}

func (g Guard) expendable(live map[string]any) bool { return g.Expendable != nil && g.Expendable(live) }

// Review says what a deletion would do. It never writes.
func (g Guard) Review(ctx context.Context, d Deletion) (*Verdict, error) {
	objects, err := Each(ctx, d.Refs, g.read)
	if err != nil {
		return nil, err
	}
	v := &Verdict{}
	for _, live := range objects {
		if live == nil || d.Belongs != nil && !d.Belongs(live) {
			continue
		}
		stays := d.Spare != nil && d.Spare(live)
		if !stays {
			stays, err = g.holdsData(ctx, live)
		}
		if err != nil {
			return nil, err
		}
		if stays {
			v.Kept = append(v.Kept, live)
		} else {
			v.Going = append(v.Going, live)
		}
	}
	if len(v.Going) == 0 {
		return v, nil
	}
	data, err := g.dataWithin(ctx, v.Going)
	if err != nil {
		return nil, err
	}
	owners, err := g.Cluster.Owners(ctx, slices.Concat(v.Kept, data))
	if err != nil {
		return nil, err
	}
	v.followCascade(data, owners, g.expendable)
	return v, g.keepKeys(ctx, v, d, data)
}

// read returns a whole object only where its deletion depends on more than metadata. Records and CRDs are large.
func (g Guard) read(ctx context.Context, ref Ref) (map[string]any, error) {
	if slices.Contains([]string{"StatefulSet", "Service", "ClusterRole"}, ref.Kind) {
		return g.Cluster.Get(ctx, ref)
	}
	return g.Cluster.Metadata(ctx, ref)
}

// holdsData reports whether an object is data that must stay, or a namespace or CRD that has some.
func (g Guard) holdsData(ctx context.Context, live map[string]any) (bool, error) {
	lasting := func(object map[string]any) bool {
		return !Terminating(object) && !Ephemeral(object) && !g.expendable(object)
	}
	switch ref := RefOf(live); {
	case ref.Is("", "Namespace"):
		claims, err := g.Cluster.ListAll(ctx, inNamespace(ClaimKinds(), ref.Name), Query{MetadataOnly: true})
		return slices.ContainsFunc(claims, lasting), err
	case ref.IsCRD() && g.expendable(live):
		instances, err := g.Cluster.Instances(ctx, ref)
		if err != nil || slices.ContainsFunc(instances, lasting) {
			return true, err
		}
		v, err := g.Review(ctx, Deletion{Refs: RefsOf(instances)})
		return err != nil || len(v.Kept) > 0, err
	default:
		return ref.IsData() && !g.expendable(live), nil
	}
}

func inNamespace(kinds []Ref, namespace string) []Ref {
	for i := range kinds {
		kinds[i].Namespace = namespace
	}
	return kinds
}

// dataWithin returns the data that some objects could own. Only a cluster-scoped owner reaches beyond its namespace.
func (g Guard) dataWithin(ctx context.Context, owners []map[string]any) ([]map[string]any, error) {
	namespaces := map[string]bool{}
	for _, owner := range owners {
		namespaces[RefOf(owner).Namespace] = true
	}
	kinds := DataKinds()
	if !namespaces[""] {
		kinds = nil
		for namespace := range namespaces {
			kinds = append(kinds, inNamespace(ClaimKinds(), namespace)...)
		}
	}
	data, err := g.Cluster.ListAll(ctx, kinds, Query{MetadataOnly: true})
	return slices.DeleteFunc(data, func(object map[string]any) bool { return Terminating(object) || Ephemeral(object) }), err
}

// followCascade amends a verdict so that the garbage collector takes nothing that is kept, and no data that must stay.
func (v *Verdict) followCascade(data []map[string]any, owners Owners, expendable func(map[string]any) bool) {
	doomed, kept := uids(v.Going), uids(v.Kept)
	for _, object := range data {
		if doomed[UID(object)] || kept[UID(object)] {
			continue
		}
		ofSet := slices.ContainsFunc(v.Going, func(set map[string]any) bool {
			_, made := ClaimOrdinal(set, RefOf(object))
			return made
		})
		owned := slices.ContainsFunc(owners.Above(object), func(owner map[string]any) bool { return doomed[UID(owner)] })
		switch {
		case ofSet || owned && !expendable(object):
			v.Kept = append(v.Kept, object)
		case owned:
			v.Swept = append(v.Swept, object)
		}
	}
	staying := map[string]bool{}
	for _, object := range v.Kept {
		stay, cuts := owners.rescue(object, doomed)
		for _, uid := range stay {
			staying[uid] = true
		}
		v.cuts = append(v.cuts, cuts...)
	}
	for _, object := range v.Going {
		if staying[UID(object)] {
			v.Kept = append(v.Kept, object)
		}
	}
	v.Going = slices.DeleteFunc(v.Going, func(object map[string]any) bool { return staying[UID(object)] })
}

func uids(objects []map[string]any) map[string]bool {
	set := map[string]bool{}
	for _, object := range objects {
		set[UID(object)] = true
	}
	return set
}
