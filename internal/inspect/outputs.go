package inspect

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/session"
)

var errOffline = errors.New("this needs the cluster, and cannot be done offline")

// Outputs returns what other tools need to know of the cluster. It does not ask the API server of an EKS cluster.
func Outputs(ctx context.Context, s *session.Session) (cloud.Outputs, error) {
	b, read := s.Source.Base, eksOutputs
	if s.Source.Offline {
		return cloud.Outputs{}, errOffline
	}
	if b.Cluster.KubeContext != "" {
		read = contextOutputs
	}
	outputs, err := read(ctx, s)
	if err != nil {
		return cloud.Outputs{}, err
	}
	outputs.Texts["name"], outputs.Texts["owner"] = b.Name, b.Owner
	return outputs, nil
}

func eksOutputs(ctx context.Context, s *session.Session) (cloud.Outputs, error) {
	state, err := observeCluster(ctx, s)
	if err != nil {
		return cloud.Outputs{}, err
	}
	return state.Outputs(ctx)
}

func contextOutputs(ctx context.Context, s *session.Session) (cloud.Outputs, error) {
	var clients connect.Clients
	if err := s.Connector.Cluster(ctx, &clients); err != nil {
		return cloud.Outputs{}, err
	}
	authority, err := s.Connector.Authority(ctx)
	return cloud.Outputs{Texts: map[string]string{
		"kubeContext": s.Source.Base.Cluster.KubeContext, "version": clients.Served.Version,
		"endpoint": clients.Kube.Host(), "certificateAuthorityData": base64.StdEncoding.EncodeToString(authority),
	}}, err
}

// observeCluster reads what the blueprint has in AWS, and fails unless its cluster is up.
func observeCluster(ctx context.Context, s *session.Session) (*cloud.State, error) {
	state, err := s.ObserveAWS(ctx)
	if err != nil {
		return nil, err
	}
	b, f := s.Source.Base, state.Facts()
	switch {
	case !f.Exists:
		return nil, fmt.Errorf("the cluster %s does not exist in %s of account %s\n  fix: run \"slipway up\", or check the region and the credentials", b.Name, f.Region, f.Account)
	case b.Cluster.Managed() && !f.Ours:
		return nil, fmt.Errorf("the cluster %s in %s is not this blueprint's\n  fix: set cluster.existing to use it as it is, or check the name and the owner", b.Name, f.Region)
	case !f.Active:
		return nil, fmt.Errorf("the cluster %s is not up: its status is %s\n  fix: let \"slipway up\" finish", b.Name, f.Status)
	}
	return state, nil
}
