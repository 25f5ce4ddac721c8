package kube

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/eks-slipway/slipway/internal/graph"
)

// Each calls do for all items at once, within a bound, and returns the results in their order.
func Each[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests / 2)
	for i, item := range items {
		group.Go(func() (err error) {
			defer graph.Recover(&err)
			results[i], err = do(ctx, item)
			return err
		})
	}
	return results, group.Wait()
}

// All is Each for work without a result.
func All[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	_, err := Each(ctx, items, func(ctx context.Context, item T) (struct{}, error) { return struct{}{}, do(ctx, item) })
	return err
}
