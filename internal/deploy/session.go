// Package deploy observes AWS and the cluster, builds the plan, and runs it under a lock.
package deploy

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/lock"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/secret"
	"github.com/eks-slipway/slipway/plan"
)

// Options are the root package's, which documents them.
type Options struct {
	Charts      []string
	CacheDir    string
	AWS         *aws.Config
	Kubeconfig  func(ctx context.Context, contextName string) ([]byte, error)
	Dial        func(ctx context.Context, network, address string) (net.Conn, error)
	Offline     bool
	KubeVersion string
	Only        []string
	NoWait      bool
	Adopt       bool
	Regenerate  []string
	DeleteData  bool
	ShowSecrets bool
	Confirm     func(ctx context.Context, p *plan.Plan) error
	OnEvent     func(plan.Event)
}

// Session is one command's work on one blueprint.
type Session struct {
	// Masker knows every secret that the session has met.
	Masker secret.Masker

	source *blueprint.Blueprint
	// base is the blueprint expanded with stand-ins for all that must be asked for.
	base     *blueprint.Blueprint
	options  Options
	catalog  *catalog.Catalog
	renderer *render.Renderer
	// cloud is nil for a kubeContext.
	cloud   *cloud.Client
	secrets map[string]string
	pinned  pinned
	// unusable are the faults of the lock file and of certificates.
	unusable diag.Findings

	// file names the blueprint's file in the records.
	file  string
	fence lock.Fence
	// holdsVersion is set for a plan that must not upgrade Kubernetes.
	holdsVersion bool

	emitting sync.Mutex
	// These are what one look at the world leaves for the next.
	lastDesired *desired
	lastLive    *live
}

// Open starts a session. It reads the blueprint's files, and makes no request.
func Open(ctx context.Context, b *blueprint.Blueprint, options Options) (*Session, error) {
	s := &Session{source: b, options: options}
	var findings diag.Findings
	s.base, findings = b.Expand(ctx, standIns(b).forBlueprint(nil))
	if err := findings.Err(); err != nil {
		return nil, append(findings, cloud.Check(s.base)...).Sorted()
	}
	s.file = sourceOf(s.base.Position().File)
	s.catalog = catalog.Open(s.base.Catalogs...)
	s.readLock(ctx)
	s.renderer = &render.Renderer{
		Store:  s.openStore(ctx),
		Parser: chart.Parser{CacheDir: options.CacheDir},
	}
	if s.base.Cluster.KubeContext == "" && !options.Offline {
		config, err := AWSConfig(ctx, options.AWS, s.base.Cluster.Region)
		if err != nil {
			return nil, err
		}
		s.cloud = cloud.New(cloud.Fenced(config, s.fence.Err))
	}
	return s, nil
}

func (s *Session) unmanaged(addon string) bool { return s.base.Addons[addon].Unmanaged }

func (s *Session) emit(e plan.Event) {
	if s.options.OnEvent == nil {
		return
	}
	s.emitting.Lock()
	defer s.emitting.Unlock()
	e.Message = s.Masker.Text(e.Message)
	s.options.OnEvent(e)
}

// say tells the user something that belongs to no step.
func (s *Session) say(message string) {
	s.emit(plan.Event{Time: time.Now(), State: plan.Note, Message: message})
}
