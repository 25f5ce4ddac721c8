package cluster

import (
	"context"
	"sync"

	"github.com/eks-slipway/slipway/internal/release"
)

// author returns a function that finds out who is writing. It asks at its first call, so a run that writes no revision pays nothing.
func (c *Client) author() func(context.Context) release.Author {
	var once sync.Once
	var author release.Author
	return func(ctx context.Context) release.Author {
		once.Do(func() {
			commit := c.Source.Commit(ctx)
			author = release.Author{Caller: c.Source.Caller, Commit: commit.Hash, Dirty: commit.Dirty}
			if author.Caller == "" {
				// A server that does not tell is no reason to stop a run.
				author.Caller, _ = c.Kube.User(ctx)
			}
		})
		return author
	}
}
