// Package connect makes the clients for AWS, a blueprint's cluster and a hub.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/lock"
	"github.com/eks-slipway/slipway/internal/render"
)

// Options are the root package's, which documents them.
type Options struct {
	AWS        *aws.Config
	Kubeconfig func(ctx context.Context, contextName string) ([]byte, error)
	Dial       dialer
	Offline    bool
}

// Connector reaches what one blueprint names.
type Connector struct {
	// AWS is nil for a kubeContext, and offline.
	AWS *cloud.Client
	// Fence stops all of its clients once the run's lock has lapsed.
	Fence lock.Fence

	blueprint *blueprint.Blueprint
	options   Options
}

// Clients are the ways to what exists.
type Clients struct {
	// AWS is nil for a kubeContext, and offline.
	AWS *cloud.State
	// Kube is nil unless the API server answered, and Served is what it said.
	Kube   *kube.Client
	Served render.Target
	// Unreachable is why an active cluster of ours did not answer. The plan may hold the cure.
	Unreachable error
	// Findings and Notes are what came up on the way.
	Findings diag.Findings
	Notes    []string
}

// New returns a connector. It makes no request.
func New(ctx context.Context, b *blueprint.Blueprint, options Options) (*Connector, error) {
	c := &Connector{blueprint: b, options: options}
	if b.Cluster.KubeContext != "" || options.Offline {
		return c, nil
	}
	config, err := AWSConfig(ctx, options.AWS, b.Cluster.Region)
	if err != nil {
		return nil, err
	}
	c.AWS = cloud.New(cloud.Fenced(config, c.Fence.Err))
	return c, nil
}

// AWSConfig returns the caller's configuration, or the SDK's default one, aimed at a region.
func AWSConfig(ctx context.Context, given *aws.Config, region string) (aws.Config, error) {
	if given == nil {
		loaded, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(region))
		if err != nil {
			return loaded, fmt.Errorf("read the AWS configuration: %w", err)
		}
		return loaded, nil
	}
	copied := given.Copy()
	copied.Region = cmp.Or(region, copied.Region)
	return copied, nil
}

// Cluster reaches the cluster, and adds its client, version and APIs to clients. An EKS cluster that is not yet active is left alone.
func (c *Connector) Cluster(ctx context.Context, clients *Clients) error {
	var client *kube.Client
	var err error
	switch {
	case clients.AWS == nil:
		client, err = c.contextClient(ctx, c.blueprint.Cluster.KubeContext)
	case clients.AWS.Facts().Active:
		client, err = c.eksClient(c.AWS, c.blueprint.Name, clients.AWS.Facts())
	default:
		return nil
	}
	if err != nil {
		return err
	}
	var version string
	// Asking for the version gives up soonest on a server that is not there, and then ends the other requests.
	probe, asking := errgroup.WithContext(ctx)
	var kinds kube.Kinds
	var refused error
	probe.Go(func() (err error) {
		version, err = client.Version(ctx)
		return err
	})
	probe.Go(func() error {
		kinds, refused = client.Kinds(asking)
		if refused == nil && clients.AWS != nil {
			// An access entry that lacks its policy may use discovery too. Whether or not this Secret exists, asking for it shows that access is whole.
			_, refused = client.Metadata(asking, kube.Core("Secret", "kube-system", "slipway"))
		}
		return nil
	})
	err = probe.Wait()
	if err != nil || refused != nil {
		return c.Explain(clients.AWS, client, cmp.Or(err, refused))
	}
	clients.Kube, clients.Served = client, render.Target{Version: version, Kinds: kinds}
	return nil
}

// errRefused is an API server that answers, but does not let the caller in.
var errRefused = errors.New("the API server refuses the caller")

// accessLag is how long a cluster may refuse a new access entry.
const accessLag = 2 * time.Minute

// Enter is Cluster, and waits if EKS has only just made the caller an admin, as it has for a run that resumes after that grant.
func (c *Connector) Enter(ctx context.Context, clients *Clients, say func(string)) error {
	lagging := func(err error) bool {
		return errors.Is(err, errRefused) && clients.AWS != nil && time.Since(clients.AWS.AdminSince()) < accessLag
	}
	if err := c.Cluster(ctx, clients); !lagging(err) {
		return err
	}
	say("The caller has just become an admin. Waiting for the API server to let it in.")
	return c.retry(ctx, clients, lagging)
}

// Await is Cluster for an EKS cluster that this run has just made or changed.
func (c *Connector) Await(ctx context.Context, clients *Clients, report func(string)) error {
	start := time.Now()
	return c.retry(ctx, clients, func(err error) bool {
		waited := time.Since(start)
		again := waited < clients.AWS.Facts().Patience() || errors.Is(err, errRefused) && waited < accessLag
		if again {
			report("the API server does not let us in yet")
		}
		return again
	})
}

func (c *Connector) retry(ctx context.Context, clients *Clients, again func(error) bool) error {
	return kube.Poll(ctx, func() (bool, error) {
		err := c.Cluster(ctx, clients)
		if err != nil && again(err) {
			return false, nil
		}
		return true, err
	})
}

// Explain adds the likely cause and the fix to a failure to read the cluster.
func (c *Connector) Explain(state *cloud.State, client *kube.Client, err error) error {
	refused := apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err)
	switch {
	case refused && c.AWS == nil:
		return fmt.Errorf("%w at %s: %w; log in again for the context %q", errRefused, client.Host(), err, c.blueprint.Cluster.KubeContext)
	case refused:
		return fmt.Errorf("%w at %s: %w; run as one of the cluster's admins, or add the caller to cluster.admins", errRefused, client.Host(), err)
	case state != nil:
		return state.Facts().Unreachable(err)
	}
	return fmt.Errorf("the cluster at %s cannot be reached: %w", client.Host(), err)
}

// Cause returns an error's text, without a finding's position and fix.
func Cause(err error) string {
	if findings, ok := errors.AsType[diag.Findings](err); ok {
		return findings[0].Message
	}
	return err.Error()
}
