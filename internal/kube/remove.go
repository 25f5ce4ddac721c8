package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// The stages of a deletion, in an order that cannot hang.
const (
	// A webhook that is down would refuse the other deletions, and one that is up only allows them.
	intercepting = iota
	// What a controller must finalize goes while that runs.
	finalized
	// Kubernetes writes an aggregated role's rules again when one of its parts goes, and that write would bring it back.
	aggregated
	remaining
)

func stageOf(object map[string]any) int {
	switch ref := RefOf(object); {
	case ref.Intercepts():
		return intercepting
	case WantsBalancer(object) || ref.IsCustom():
		return finalized
	case ref.Is("rbac.authorization.k8s.io", "ClusterRole") && object["aggregationRule"] != nil:
		return aggregated
	}
	return remaining
}

// Remove carries out what Review allows of a deletion, and waits until those objects are gone.
func (g Guard) Remove(ctx context.Context, d Deletion, report func(string)) error {
	going, err := g.Prepare(ctx, d, report)
	if err != nil {
		return err
	}
	for stage := range remaining + 1 {
		batch := slices.DeleteFunc(slices.Clone(going), func(object map[string]any) bool { return stageOf(object) != stage })
		if err := g.Cluster.deleteAll(ctx, batch, report); err != nil {
			return err
		}
		if err := g.Cluster.WaitGone(ctx, batch, report); err != nil {
			return err
		}
	}
	return nil
}

// Delete is Remove in one stage and without the wait. It returns the objects whose deletion has begun.
func (g Guard) Delete(ctx context.Context, d Deletion, report func(string)) ([]map[string]any, error) {
	going, err := g.Prepare(ctx, d, report)
	if err != nil {
		return nil, err
	}
	return going, g.Cluster.deleteAll(ctx, going, report)
}

// Prepare puts what is kept out of a deletion's reach, and returns the objects that can then be deleted.
// It is the first part of Remove, and serves a deletion that is then carried out piece by piece.
func (g Guard) Prepare(ctx context.Context, d Deletion, report func(string)) (going []map[string]any, err error) {
	err = Retry(ctx, report, func() error {
		v, err := g.Review(ctx, d)
		if err != nil {
			return err
		}
		sets := slices.DeleteFunc(slices.Clone(v.Going), func(object map[string]any) bool { return !DeletesClaims(object) })
		if len(sets) > 0 {
			if err := All(ctx, sets, g.Cluster.retainClaims); err != nil {
				return err
			}
			// The controller has been at work on the claims in between.
			v, err = g.Review(ctx, d)
			if err != nil {
				return err
			}
		}
		going = v.Going
		if err := All(ctx, slices.Concat(v.Kept, v.Swept), g.label); err != nil {
			return err
		}
		if err := errors.Join(All(ctx, v.keys, g.markKey), g.markClaims(ctx, v.Kept, d.KeysOf)); err != nil {
			return err
		}
		return All(ctx, v.cuts, g.Cluster.cut)
	})
	return going, err
}

func (g Guard) label(ctx context.Context, live map[string]any) error {
	if g.Owner == "" || OwnerOf(live) != "" || g.Expendable != nil && !g.Expendable(live) {
		return nil
	}
	return g.Cluster.Label(ctx, RefOf(live), map[string]any{OwnerLabel: g.Owner})
}

// cut removes an owner reference.
func (c *Client) cut(ctx context.Context, l link) error {
	ref := RefOf(l.dependent)
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := c.Metadata(ctx, ref)
		references := ownerReferences(live)
		others := slices.DeleteFunc(slices.Clone(references), func(reference map[string]any) bool { return Text(reference, "uid") == l.ownerUID })
		if len(others) == len(references) {
			return err
		}
		metadata := map[string]any{"resourceVersion": resourceVersion(live), "ownerReferences": others}
		_, err = c.Patch(ctx, ref, map[string]any{"metadata": metadata}, Write{Manager: Manager, Quiet: true})
		return err
	})
	if err != nil && !Absent(err) {
		return fmt.Errorf("take %s from its owner, so that it is kept: %w", ref, err)
	}
	return nil
}

func (c *Client) deleteAll(ctx context.Context, objects []map[string]any, report func(string)) error {
	return All(ctx, objects, func(ctx context.Context, live map[string]any) error {
		return Retry(ctx, report, func() error { return c.delete(ctx, live) })
	})
}

// delete asks for the deletion of the very object that was read. It is no error if that is gone, or another has its name.
func (c *Client) delete(ctx context.Context, live map[string]any) error {
	options := metav1.NewPreconditionDeleteOptions(UID(live))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	request, err := c.request(ctx, c.rest.Delete().SetHeader("Content-Type", "application/json").Body(body), RefOf(live), false)
	if err == nil {
		_, err = c.do(ctx, request)
	}
	replaced := apierrors.IsConflict(err) && strings.Contains(err.Error(), "UID")
	if err != nil && !Absent(err) && !replaced {
		return fmt.Errorf("delete %s: %w", RefOf(live), err)
	}
	return nil
}

// WaitGone returns when some live objects no longer exist, though others may have their names. It never removes a finalizer.
// It gives up early on a namespace that a dead APIService holds.
func (c *Client) WaitGone(ctx context.Context, objects []map[string]any, report func(string)) error {
	pending, last := objects, unreadable("")
	var blockage blockage
	err := Poll(ctx, func() (bool, error) {
		now, err := Each(ctx, RefsOf(pending), c.Metadata)
		if Transient(err) && ctx.Err() == nil {
			last = unreadable(": " + err.Error())
		}
		if Transient(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		var left []map[string]any
		for i, live := range now {
			if revived(live) {
				if err := c.delete(ctx, live); err != nil && !Transient(err) {
					return false, err
				}
			} else if UID(live) != UID(pending[i]) {
				continue
			}
			left = append(left, live)
		}
		pending = left
		if len(left) == 0 {
			return true, nil
		}
		held := c.holdOn(ctx, left[0])
		if ctx.Err() != nil {
			// What was read before time ran out says more.
			return false, nil
		}
		last = held
		report(held.reason)
		if blockage.lasts(held, time.Now()) {
			return false, held.err()
		}
		return false, nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return last.err()
	}
	return err
}

// revived reports whether an object is the shell that Kubernetes makes when it writes
// an aggregated ClusterRole's rules just after that was deleted.
func revived(object map[string]any) bool {
	return slices.Equal(Managers(object), []string{"clusterrole-aggregation-controller"})
}
