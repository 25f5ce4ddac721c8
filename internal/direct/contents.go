package direct

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/cluster"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/render"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// Contents says why a namespace of ours must stay. Both reasons are empty for one that may go.
type Contents struct {
	kube.Ref
	// Others counts only what is surely others'. Any counts all that would be lost, as is right once our releases have gone.
	Others, Any string
}

func observeContents(ctx context.Context, c *cluster.Client, namespace kube.Ref) (Contents, error) {
	found := Contents{Ref: namespace}
	if kube.LabelsOf(c.Namespaces[namespace.Name])[resolve.TeamLabel] != "" || render.SystemNamespace(namespace.Name) {
		const reason = "it holds a team's work, or is the cluster's own"
		return Contents{namespace, reason, reason}, nil
	}
	objects, err := c.Kube.Contents(ctx, namespace.Name)
	for _, live := range objects {
		ref := kube.RefOf(live)
		if kube.Terminating(live) || derived(live) {
			continue
		}
		others := c.Whose(live) == cluster.Others
		goes := c.Labelled(live) && c.Releases.Expendable != nil && c.Releases.Expendable(live)
		if others {
			found.Others = cmp.Or(found.Others, "it holds "+ref.String())
		}
		if others || !goes && !kube.Ephemeral(live) && !incidental(c.Source.Catalog, ref) {
			found.Any = cmp.Or(found.Any, "it holds "+ref.String())
		}
	}
	return found, err
}

// derived reports whether an object only mirrors another, whose marks it may have copied.
func derived(live map[string]any) bool {
	ref := kube.RefOf(live)
	owned := len(kube.Items(live, "metadata", "ownerReferences")) > 0
	return owned && !ref.IsData() && kube.OwnerOf(live) == "" || slices.Contains([]string{"Endpoints", "EndpointSlice", "Lease"}, ref.Kind)
}

// incidental reports whether Kubernetes or a controller puts an object in every namespace by itself.
func incidental(entries *catalog.Catalog, ref kube.Ref) bool {
	return slices.Contains([]string{"ServiceAccount/default", "ConfigMap/kube-root-ca.crt"}, ref.Kind+"/"+ref.Name) || entries.Incidental(ref.Kind, ref.Name)
}

func stays(namespace kube.Ref, reason string) string {
	return fmt.Sprintf("The namespace %s stays: %s.", namespace.Name, reason)
}

// deleteNamespace deletes a namespace of ours, unless it still holds anything.
type deleteNamespace struct {
	graph.Limit
	Ref kube.Ref
}

func (op deleteNamespace) Run(ctx context.Context, c *cluster.Client, report graph.Report) error {
	contents, err := observeContents(ctx, c, op.Ref)
	if err != nil {
		return err
	}
	if contents.Any != "" {
		c.Say(stays(op.Ref, contents.Any))
		return graph.ErrNeedless
	}
	// One that a chart renders is labelled only if its release really owned it.
	return c.Releases.Guard().Remove(ctx, kube.Deletion{Refs: []kube.Ref{op.Ref}, Belongs: c.Labelled}, report)
}
