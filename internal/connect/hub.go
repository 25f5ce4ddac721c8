package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
)

// Hub says where a hub's Argo CD reads its objects. The zero value stands for the blueprint's own cluster.
type Hub struct {
	Cluster     string `json:"cluster,omitempty"`
	Region      string `json:"region,omitempty"`
	KubeContext string `json:"kubeContext,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
}

// Local reports whether it is the blueprint's own cluster.
func (h Hub) Local() bool { return h == Hub{} }

func (h Hub) String() string {
	if h.Local() {
		return "the cluster"
	}
	return "the hub " + cmp.Or(h.Cluster, h.KubeContext)
}

// Reasons why a hub cannot be reached or a secret not be read.
var (
	ErrNoHub = errors.New("it does not exist")
	ErrNoAWS = errors.New("AWS was not asked")
)

// Hub returns a client for a hub that has answered.
func (c *Connector) Hub(ctx context.Context, hub Hub) (*kube.Client, error) {
	client, err := c.hubClient(ctx, hub)
	if err == nil {
		_, err = client.Version(ctx)
	}
	if err == nil {
		_, err = client.Kinds(ctx)
	}
	switch {
	case errors.Is(err, ErrNoHub):
		return nil, fmt.Errorf("%s cannot be reached: %w in %s", hub, err, hub.Region)
	case err != nil:
		return nil, fmt.Errorf("%s cannot be reached: %s", hub, Cause(err))
	}
	return client, nil
}

func (c *Connector) hubClient(ctx context.Context, hub Hub) (*kube.Client, error) {
	if hub.KubeContext != "" {
		return c.contextClient(ctx, hub.KubeContext)
	}
	if c.AWS == nil {
		return nil, ErrNoAWS
	}
	config, err := AWSConfig(ctx, c.options.AWS, hub.Region)
	if err != nil {
		return nil, err
	}
	client := cloud.New(config)
	facts, err := client.Describe(ctx, hub.Cluster)
	switch {
	case err != nil:
		return nil, err
	case !facts.Exists:
		return nil, ErrNoHub
	case !facts.Active:
		return nil, fmt.Errorf("its status is %s", facts.Status)
	}
	return c.eksClient(client, hub.Cluster, facts)
}
