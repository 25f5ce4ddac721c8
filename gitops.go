package slipway

import (
	"context"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/gitops"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/session"
)

// GitOpsFiles says what [RenderGitOps] did, by paths inside its folder.
type GitOpsFiles struct {
	Report
	Changed   []string `json:"changed"`
	Unchanged []string `json:"unchanged"`
	Removed   []string `json:"removed"`
}

// RenderGitOps brings a folder up to date with the files to commit for Argo CD or Flux. They hold no secrets:
// a file of credentials in a local chart is left out with a warning, or refused if the chart needs it.
// It replaces and removes only files that it wrote before, and writes nothing if a finding refuses the blueprint,
// as one does where a file would need the account, VPC or endpoint and that is not known. It needs no login to Git.
func RenderGitOps(ctx context.Context, b *blueprint.Blueprint, dir string, o Options) (*GitOpsFiles, error) {
	return in(ctx, b, o, func(ctx context.Context, s *session.Session) (*GitOpsFiles, error) {
		s.Source.Optional = gitops.LoginSecrets(s.Source.Base)
		state, findings, err := inspect.Delivery(ctx, s)
		if err != nil {
			return nil, err
		}
		written, err := state.Delivery.Write(dir)
		if err != nil {
			return nil, err
		}
		return &GitOpsFiles{Report{findings, state.Target.Notes}, written.Changed, written.Unchanged, written.Removed}, nil
	})
}
