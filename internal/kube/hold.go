package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// How long an APIService may be unavailable before a namespace's wait for it ends.
// One that has a Service may have pods that are still starting.
const (
	patienceWithoutService = 10 * time.Second
	patienceWithService    = 90 * time.Second
)

// hold is why a deleted object is still there.
type hold struct {
	reason, advice string
	// patience is how long it is worth waiting for that to change. Zero is as long as the caller likes.
	patience time.Duration
}

func (h hold) err() error { return fmt.Errorf("%s; %s", h.reason, h.advice) }

func unreadable(detail string) hold {
	return hold{reason: "the objects could not be read" + detail, advice: "see that the API server can be reached"}
}

// holdOn finds out what holds an object, given as its metadata. What cannot be read is left out.
func (c *Client) holdOn(ctx context.Context, metadata map[string]any) hold {
	ref := RefOf(metadata)
	if !ref.Is("", "Namespace") {
		return holdOf(metadata, nil)
	}
	namespace, _ := c.Get(ctx, ref)
	if namespace == nil {
		return holdOf(metadata, nil)
	}
	var services []map[string]any
	if failed, _ := condition(namespace, discoveryFailure); failed {
		services, _ = c.List(ctx, Ref{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService"}, Query{})
	}
	return holdOf(namespace, services)
}

// discoveryFailure is the condition of a namespace that Kubernetes cannot empty, since an API does not say what kinds it has.
const discoveryFailure = "NamespaceDeletionDiscoveryFailure"

// holdOf says what holds a live object, given the cluster's APIServices.
func holdOf(live map[string]any, services []map[string]any) hold {
	h := hold{reason: RefOf(live).String() + " still exists", advice: "see that the controller responsible for it is running"}
	if finalizers := Texts(live, "metadata", "finalizers"); len(finalizers) > 0 {
		h.reason += ", held by the finalizer " + strings.Join(finalizers, ", ")
	}
	var troubles []string
	for _, name := range []string{discoveryFailure, "NamespaceDeletionGroupVersionParsingFailure", "NamespaceDeletionContentFailure", "NamespaceContentRemaining", "NamespaceFinalizersRemaining"} {
		if holds, message := condition(live, name); holds {
			troubles = append(troubles, message)
		}
	}
	undiscovered, message := condition(live, discoveryFailure)
	// The condition outlives its cause until Kubernetes tries again, so the APIServices themselves decide.
	dead, patience := deadAPIs(message, services)
	switch {
	case undiscovered && len(dead) > 0:
		h.reason += ", held by the unavailable APIService " + strings.Join(dead, ", ")
		h.advice = `Kubernetes deletes no namespace while an API is down: bring its server back, or remove it with "kubectl delete apiservice NAME", and run this again`
		h.patience = patience
	case undiscovered:
		h.reason += ": " + strings.Join(troubles, "; ")
		h.advice = `mend or remove the APIService of that API, which "kubectl get apiservices" lists`
	case len(troubles) > 0:
		h.reason += ": " + strings.Join(troubles, "; ")
		h.advice = "see that the controllers responsible for its contents are running"
	}
	return h
}

// deadAPIs describes the unavailable APIServices that a namespace's condition names, and says how long the most hopeless is worth waiting for.
func deadAPIs(message string, services []map[string]any) (dead []string, patience time.Duration) {
	patience = patienceWithService
	for _, service := range services {
		available, why := condition(service, "Available")
		named := strings.Contains(message, " "+Text(service, "spec", "group")+"/"+Text(service, "spec", "version")+":")
		if available || !named {
			continue
		}
		dead = append(dead, fmt.Sprintf("%s (%s)", RefOf(service).Name, why))
		if slices.ContainsFunc(Items(service, "status", "conditions"), func(c map[string]any) bool { return Text(c, "reason") == "ServiceNotFound" }) {
			patience = patienceWithoutService
		}
	}
	return dead, patience
}

// blockage remembers since when a wait has met only holds of limited patience.
type blockage struct{ since time.Time }

// lasts reports whether a hold has outlasted its patience.
func (b *blockage) lasts(h hold, now time.Time) bool {
	switch {
	case h.patience == 0:
		b.since = time.Time{}
		return false
	case b.since.IsZero():
		b.since = now
	}
	return now.Sub(b.since) >= h.patience
}
