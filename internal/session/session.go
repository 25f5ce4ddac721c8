// Package session holds what every command starts from: a blueprint that has been opened, and the way to its cluster.
package session

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/connect"
	"github.com/eks-slipway/slipway/internal/desired"
	"github.com/eks-slipway/slipway/plan"
)

// Session is one command's work on one blueprint.
type Session struct {
	Source    *desired.Source
	Connector *connect.Connector

	emitting sync.Mutex
}

// Open starts a session. It reads the blueprint's files, and makes no request.
func Open(ctx context.Context, b *blueprint.Blueprint, o desired.Options) (*Session, error) {
	source, err := desired.Open(ctx, b, o)
	if err != nil {
		return nil, err
	}
	connector, err := connect.New(ctx, source.Base, connect.Options{AWS: o.AWS, Kubeconfig: o.Kubeconfig, Dial: o.Dial, Offline: o.Offline})
	if err != nil {
		return nil, err
	}
	source.Cloud = connector.AWS
	return &Session{Source: source, Connector: connector}, nil
}

// Emit passes an event on to the caller, masked.
func (s *Session) Emit(e plan.Event) {
	if s.Source.OnEvent == nil {
		return
	}
	s.emitting.Lock()
	defer s.emitting.Unlock()
	e.Message = s.Source.Masker.Text(e.Message)
	s.Source.OnEvent(e)
}

// Say tells the user something that belongs to no step.
func (s *Session) Say(message string) {
	s.Emit(plan.Event{Time: time.Now(), State: plan.Note, Message: message})
}

// Reach says what to do when AWS or the cluster cannot be asked.
type Reach int

// MustReach fails, and MayReach goes on from the declared version and says so.
const (
	MustReach Reach = iota
	MayReach
)

// Connect reads what the blueprint has in AWS, and reaches its cluster.
func (s *Session) Connect(ctx context.Context, reach Reach) (connect.Clients, error) {
	b := s.Source.Base
	clients := connect.Clients{Findings: cloud.Check(b)}
	if s.Source.Offline || clients.Findings.Err() != nil {
		return clients, nil
	}
	var err error
	if s.Connector.AWS != nil {
		clients.AWS, err = s.ObserveAWS(ctx)
	}
	if findings, ok := errors.AsType[diag.Findings](err); ok {
		clients.Findings = append(clients.Findings, findings...)
		return clients, nil
	}
	if clients.AWS != nil && b.Cluster.Existing && clients.AWS.Facts().Ours {
		return clients, append(clients.Findings, sameOwner(b)).Sorted()
	}
	if err == nil {
		err = s.Connector.Enter(ctx, &clients, s.Say)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return clients, context.Cause(ctx)
	case reach == MayReach:
		clients.Notes = []string{"The cluster was not asked: " + connect.Cause(err)}
	case clients.AWS != nil && b.Cluster.Managed():
		clients.Unreachable = err
	default:
		return clients, err
	}
	return clients, nil
}

// sameOwner refuses a blueprint that uses a cluster under the name of the owner that made it.
func sameOwner(b *blueprint.Blueprint) diag.Finding {
	return diag.Errorf(diag.NotOwned, b.Position("cluster", "existing"),
		"the cluster %s was made by a blueprint with the owner %q, which is this one's too, so this one would remove all that the other installed", b.Name, b.Owner).
		WithFix(desired.OwnOwner+"; or, if it is the blueprint that made the cluster, remove existing", b.Owner)
}

// ObserveAWS reads what the blueprint has in AWS.
func (s *Session) ObserveAWS(ctx context.Context) (*cloud.State, error) {
	if s.Connector.AWS == nil {
		return nil, errors.New("this needs AWS, and cannot be done offline")
	}
	if err := cloud.Check(s.Source.Base).Err(); err != nil {
		return nil, err
	}
	caller, err := s.Connector.AWS.Caller(ctx)
	if err != nil {
		return nil, err
	}
	s.Source.Caller = caller.ARN
	// The cluster block may name the account, as an admin's ARN does.
	b, findings := s.Source.ExpandFor(ctx, caller.Account)
	if err := findings.Err(); err != nil {
		return nil, err
	}
	return s.Connector.AWS.Observe(ctx, b)
}
