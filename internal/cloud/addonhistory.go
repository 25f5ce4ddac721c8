package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// AddonRevision is the creation of an EKS add-on, or one of its updates.
type AddonRevision struct {
	Time time.Time
	// Version is empty where EKS no longer tells it.
	Version string
	// Running and Failed are both unset for one that worked.
	Running, Failed bool
}

// ErrUpdatesDenied is a caller who may not read an add-on's updates.
var ErrUpdatesDenied = errors.New("the caller lacks eks:ListUpdates or eks:DescribeUpdate")

// AddonRevisions returns what EKS remembers of one of InstalledAddons, oldest first.
func (s *State) AddonRevisions(ctx context.Context, name string) ([]AddonRevision, error) {
	updates, err := s.addonUpdates(ctx, name)
	switch {
	case denied(err):
		return nil, ErrUpdatesDenied
	case err != nil:
		return nil, fmt.Errorf("read the updates of the EKS add-on %s: %w", name, err)
	}
	return addonRevisions(byID(s.children.addons, name).v, updates), nil
}

func (s *State) addonUpdates(ctx context.Context, name string) ([]ekstypes.Update, error) {
	ids, err := pages(ctx, eks.NewListUpdatesPaginator(s.eks, &eks.ListUpdatesInput{Name: &s.b.Name, AddonName: &name}),
		func(o *eks.ListUpdatesOutput) []string { return o.UpdateIds })
	if err != nil {
		return nil, err
	}
	found, err := findEach(ctx, ids, func(ctx context.Context, id string) (*live[ekstypes.Update], error) {
		out, err := s.eks.DescribeUpdate(ctx, &eks.DescribeUpdateInput{Name: &s.b.Name, AddonName: &name, UpdateId: &id})
		if err != nil {
			return nil, ignoreMissing(err)
		}
		return &live[ekstypes.Update]{v: *out.Update}, nil
	})
	return mapSlice(found, func(l *live[ekstypes.Update]) ekstypes.Update { return l.v }), err
}

func addonRevisions(addon ekstypes.Addon, updates []ekstypes.Update) []AddonRevision {
	all := []AddonRevision{{
		Time:    deref(addon.CreatedAt),
		Running: addon.Status == ekstypes.AddonStatusCreating, Failed: addon.Status == ekstypes.AddonStatusCreateFailed,
	}}
	slices.SortFunc(updates, func(a, b ekstypes.Update) int { return deref(a.CreatedAt).Compare(deref(b.CreatedAt)) })
	current := 0
	for _, u := range updates {
		r := AddonRevision{Time: deref(u.CreatedAt), Running: u.Status == ekstypes.UpdateStatusInProgress}
		r.Failed = !r.Running && u.Status != ekstypes.UpdateStatusSuccessful
		for _, param := range u.Params {
			if param.Type == ekstypes.UpdateParamTypeAddonVersion {
				r.Version = deref(param.Value)
			}
		}
		if !r.Running && !r.Failed {
			current = len(all)
		}
		all = append(all, r)
	}
	if all[current].Version == "" {
		all[current].Version = deref(addon.AddonVersion)
	}
	return all
}
