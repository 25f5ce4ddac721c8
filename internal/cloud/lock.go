package cloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

// ErrLockLost means that another run has taken the lock over.
var ErrLockLost = errors.New("another run has taken over the lock")

// LockStore keeps a cluster's lock in numbered SSM parameters, the highest of which counts.
// Creating a parameter is atomic, so of all who try to take one generation exactly one succeeds.
// A store serves one run, which makes one call at a time.
type LockStore struct {
	ssm  *ssm.Client
	path string
	// written holds this run's values. Numbering starts again after a release, so a number alone does not prove who holds it.
	written map[string]bool
}

// LockStore returns the store for a cluster, which need not exist yet.
func (c *Client) LockStore(cluster string) *LockStore {
	return &LockStore{ssm: c.ssm, path: lockPath(cluster), written: map[string]bool{}}
}

func lockPath(cluster string) string { return "/slipway/" + cluster + "/lock" }

func (l *LockStore) name(generation int) *string {
	return new(l.path + "/" + strconv.Itoa(generation))
}

func (l *LockStore) read(ctx context.Context) (values map[int]string, latest int, err error) {
	parameters, err := pages(ctx, ssm.NewGetParametersByPathPaginator(l.ssm, &ssm.GetParametersByPathInput{Path: &l.path}),
		func(o *ssm.GetParametersByPathOutput) []ssmtypes.Parameter { return o.Parameters })
	if err != nil {
		return nil, 0, fmt.Errorf("read the lock %s: %w", l.path, err)
	}
	values = map[int]string{}
	for _, p := range parameters {
		if n, err := strconv.Atoi(strings.TrimPrefix(deref(p.Name), l.path+"/")); err == nil {
			values[n] = deref(p.Value)
			latest = max(latest, n)
		}
	}
	return values, latest, nil
}

func (l *LockStore) put(ctx context.Context, generation int, value string, overwrite bool) error {
	l.written[value] = true
	_, err := l.ssm.PutParameter(ctx, &ssm.PutParameterInput{
		Name: l.name(generation), Value: &value, Type: ssmtypes.ParameterTypeString, Overwrite: &overwrite,
	})
	if err != nil {
		return fmt.Errorf("write the lock %s: %w", l.path, err)
	}
	return nil
}

func (l *LockStore) delete(ctx context.Context, generation int) error {
	if _, err := l.ssm.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: l.name(generation)}); ignoreMissing(err) != nil {
		return fmt.Errorf("release the lock %s: %w", l.path, err)
	}
	return nil
}

// Current returns the lock's latest generation and its value. Generation 0 means that it is free.
func (l *LockStore) Current(ctx context.Context) (generation int, value string, err error) {
	values, latest, err := l.read(ctx)
	return latest, values[latest], err
}

// Take tries to create a generation, and reports whether the caller now holds the lock.
// The value must be the caller's alone: it is how a write whose reply was lost is recognised.
func (l *LockStore) Take(ctx context.Context, generation int, value string) (bool, error) {
	err := l.put(ctx, generation, value, false)
	created := err == nil
	if !created && !hasCode(err, "ParameterAlreadyExists", "TooManyUpdates") {
		return false, err
	}
	values, latest, err := l.read(ctx)
	if err != nil || !created && values[generation] != value {
		return false, err
	}
	if latest > generation {
		return false, l.delete(ctx, generation)
	}
	return true, nil
}

// Renew replaces the value. It returns ErrLockLost if the generation is no longer the latest, or is another run's.
func (l *LockStore) Renew(ctx context.Context, generation int, value string) error {
	values, latest, err := l.read(ctx)
	if err != nil {
		return err
	}
	if latest != generation || !l.written[values[latest]] {
		return ErrLockLost
	}
	return l.put(ctx, generation, value, true)
}

// Release deletes a generation and those that it took over, oldest first so that none of them counts again.
func (l *LockStore) Release(ctx context.Context, generation int) error {
	values, _, err := l.read(ctx)
	if err != nil {
		return err
	}
	value, listed := values[generation]
	if listed && !l.written[value] {
		return nil
	}
	for _, n := range slices.Sorted(maps.Keys(values)) {
		// If this generation has gone, the lower ones are newer than it.
		if listed && n < generation {
			if err := l.delete(ctx, n); err != nil {
				return err
			}
		}
	}
	return l.delete(ctx, generation)
}
