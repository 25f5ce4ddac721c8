package deploy

import (
	"context"
	"fmt"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/release"
)

// Installed is the way to what runs in a cluster, whoever put it there.
type Installed struct {
	// Version is the API server's, such as v1.36.0.
	Version  string
	Kinds    kube.Kinds
	Releases *release.Manager
	// Addons are the EKS managed ones. A kubeContext has none.
	Addons []cloud.InstalledAddon
}

// Installed reaches the blueprint's cluster, which must exist, and writes nothing.
func (s *Session) Installed(ctx context.Context) (*Installed, error) {
	v, found := &view{}, &Installed{}
	if s.base.Cluster.KubeContext == "" {
		var err error
		if v.aws, err = s.observeAWS(ctx); err != nil {
			return nil, err
		}
		found.Addons = v.aws.InstalledAddons()
	}
	if err := s.enter(ctx, v); err != nil {
		return nil, err
	}
	if v.cluster == nil {
		return nil, fmt.Errorf("%s has no active EKS cluster called %s", s.base.Cluster.Region, s.base.Name)
	}
	found.Version, found.Kinds = v.served.Version, v.served.Kinds
	found.Releases = &release.Manager{Cluster: v.cluster, Parser: s.renderer.Parser, Kinds: found.Kinds}
	return found, nil
}
