package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/eks-slipway/slipway/internal/kube/apis"
)

// ErrNotServed is returned for a kind that the cluster does not have.
var ErrNotServed = errors.New("the cluster does not serve it")

// rediscoverAfter is how old discovery must be before a miss asks again.
const rediscoverAfter = time.Second

// Kinds asks the cluster which kinds it serves.
func (c *Client) Kinds(ctx context.Context) (Kinds, error) { return c.recentKinds(ctx, 0) }

// recentKinds is Kinds for those who poll: many at once share one answer.
func (c *Client) recentKinds(ctx context.Context, maxAge time.Duration) (Kinds, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.discovered) < maxAge {
		return c.kinds, nil
	}
	err := c.discover(ctx)
	return c.kinds, err
}

func (c *Client) kind(ctx context.Context, gvk schema.GroupVersionKind, exact bool) (apis.Kind, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kind, ok := c.kinds[gvk]; ok {
		return kind, nil
	}
	if time.Since(c.discovered) > rediscoverAfter {
		if err := c.discover(ctx); err != nil {
			return apis.Kind{}, err
		}
	}
	if kind, ok := c.kinds.Any(gvk); ok && (!exact || kind.GVK == gvk) {
		return kind, nil
	}
	return apis.Kind{}, fmt.Errorf("%s %s: %w", gvk.GroupVersion(), gvk.Kind, ErrNotServed)
}

func (c *Client) resources(ctx context.Context) ([]*metav1.APIResourceList, error) {
	_, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	// An aggregated API fails discovery while its pods are not ready.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("ask %s for its APIs: %w", c.host, err)
	}
	return lists, nil
}

func (c *Client) discover(ctx context.Context) error {
	lists, err := c.resources(ctx)
	if err != nil {
		return err
	}
	c.kinds, c.discovered = Kinds{}, time.Now()
	for _, list := range lists {
		for _, kind := range kindsIn(list) {
			c.kinds[kind.GVK] = kind
		}
	}
	return nil
}

// kindsIn returns the kinds of one group and version. Subresources without a parent,
// which some aggregated APIs have, come under a kind with no name.
func kindsIn(list *metav1.APIResourceList) []apis.Kind {
	var kinds []apis.Kind
	subkinds := map[string][]string{}
	for _, r := range list.APIResources {
		parent, _, below := strings.Cut(r.Name, "/")
		if below {
			subkinds[parent] = append(subkinds[parent], r.Kind)
		} else {
			kinds = append(kinds, apis.Kind{GVK: schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind), Resource: r.Name, Namespaced: r.Namespaced})
		}
	}
	for i, kind := range kinds {
		kinds[i].Subkinds = slices.DeleteFunc(subkinds[kind.Resource], func(name string) bool { return name == kind.GVK.Kind })
		delete(subkinds, kind.Resource)
	}
	if len(subkinds) > 0 {
		rest := slices.Concat(slices.Collect(maps.Values(subkinds))...)
		kinds = append(kinds, apis.Kind{GVK: schema.FromAPIVersionAndKind(list.GroupVersion, ""), Subkinds: rest})
	}
	return kinds
}

// Contents returns the metadata of every stored object in a namespace.
func (c *Client) Contents(ctx context.Context, namespace string) ([]map[string]any, error) {
	lists, err := c.resources(ctx)
	if err != nil {
		return nil, err
	}
	var kinds []Ref
	seen := map[string]bool{}
	for _, list := range lists {
		for _, r := range list.APIResources {
			ref := Ref{APIVersion: list.GroupVersion, Kind: r.Kind, Namespace: namespace}
			if r.Namespaced && r.Kind != "Event" && slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") && !seen[ref.ID()] {
				seen[ref.ID()] = true
				kinds = append(kinds, ref)
			}
		}
	}
	found, err := Each(ctx, kinds, func(ctx context.Context, ref Ref) ([]map[string]any, error) {
		return c.List(ctx, ref, Query{MetadataOnly: true})
	})
	return slices.Concat(found...), err
}

// Serves reports whether the cluster served a kind, in any version, when it was last asked.
func (c *Client) Serves(gvk schema.GroupVersionKind) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, served := c.kinds.Any(gvk)
	return served
}

// KindOfCRD returns the kind that a CRD defines, from its name of the form plural.group.
func (c *Client) KindOfCRD(name string) (Ref, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for gvk, kind := range c.kinds {
		if kind.Resource+"."+gvk.Group == name {
			return Ref{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}, true
		}
	}
	return Ref{}, false
}
