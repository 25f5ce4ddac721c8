package kube

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/util/retry"
)

func appliedEntry(live map[string]any, manager string) map[string]any {
	entries := Items(live, "metadata", "managedFields")
	if i := slices.IndexFunc(entries, func(e map[string]any) bool { return e["manager"] == manager && e["operation"] == "Apply" }); i >= 0 {
		return entries[i]
	}
	return nil
}

// AppliedBy reports whether a manager holds fields of a live object from a server-side apply.
func AppliedBy(live map[string]any, manager string) bool { return appliedEntry(live, manager) != nil }

// Relinquish ends some managers' hold on an object, and so removes the fields that only they have set.
// It does nothing unless heir has applied the object too, since the object would then be emptied.
func (c *Client) Relinquish(ctx context.Context, ref Ref, heir string, managers ...string) error {
	for _, manager := range managers {
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return c.relinquish(ctx, ref, heir, manager) }); err != nil && !Absent(err) {
			return fmt.Errorf("take %s from the field manager %s: %w", ref, manager, err)
		}
	}
	return nil
}

func (c *Client) relinquish(ctx context.Context, ref Ref, heir, manager string) error {
	live, err := c.Metadata(ctx, ref)
	if err != nil || !AppliedBy(live, manager) || !AppliedBy(live, heir) {
		return err
	}
	// A heir that writes stringData is not recorded as holding the same keys in data.
	if fields := Map(appliedEntry(live, manager), "fieldsV1"); ref.Is("", "Secret") && fields["f:data"] != nil {
		delete(fields, "f:data")
		metadata := map[string]any{"resourceVersion": resourceVersion(live), "managedFields": Field(live, "metadata", "managedFields")}
		if live, err = c.Patch(ctx, ref, map[string]any{"metadata": metadata}, Write{Manager: Manager, Quiet: true}); err != nil {
			return err
		}
	}
	_, err = c.Apply(ctx, ref, Stub(ref, live), Write{Manager: manager, Quiet: true})
	return err
}

// Stub returns an object with no fields. It has live's UID, so that applying it can never create the object.
func Stub(ref Ref, live map[string]any) map[string]any {
	metadata := map[string]any{"name": ref.Name, "uid": UID(live)}
	if ref.Namespace != "" {
		metadata["namespace"] = ref.Namespace
	}
	return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": metadata}
}
