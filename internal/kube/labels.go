package kube

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
)

// LabelsOf returns a raw object's labels.
func LabelsOf(object map[string]any) labels.Set { return labelSet(Map(object, "metadata", "labels")) }

func labelSet(raw map[string]any) labels.Set {
	set := labels.Set{}
	for key, value := range raw {
		set[key], _ = value.(string)
	}
	return set
}

// Selects reports whether a raw label selector matches. One that cannot be read does, and is left to the checks.
func Selects(raw map[string]any, set labels.Set) bool {
	var typed metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &typed) != nil {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	return err != nil || selector.Matches(set)
}

// LabelsSetBy returns the keys of the labels that a field manager holds on a live object.
func LabelsSetBy(live map[string]any, manager string) []string {
	var keys []string
	for _, entry := range Items(live, "metadata", "managedFields") {
		for field := range Map(entry, "fieldsV1", "f:metadata", "f:labels") {
			key, isLabel := strings.CutPrefix(field, "f:")
			if isLabel && entry["manager"] == manager {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// OwnerLabel holds the blueprint's owner on release records, on the namespaces and CRDs
// that Slipway made, and on the data that it kept.
const OwnerLabel = "slipway.dev/owner"

// Manager is the field manager of all that is not part of a release.
const Manager = "slipway"

// LabelManager returns the field manager of the labels that an owner's blueprint asks for. Owners may share a namespace.
func LabelManager(owner string) string { return Manager + ":" + owner }

// OwnerValue returns an owner as a label's value. One that is too long for a label keeps its start and gains a hash.
func OwnerValue(owner string) string {
	if len(validation.IsValidLabelValue(owner)) == 0 {
		return owner
	}
	sum := sha256.Sum256([]byte(owner))
	return fmt.Sprintf("%s-%x", strings.TrimRight(owner[:min(len(owner), 50)], "-_."), sum[:6])
}

// OwnerOf returns an object's owner label, or "".
func OwnerOf(object map[string]any) string { return Text(object, "metadata", "labels", OwnerLabel) }

// Label sets an object's labels, and removes those whose value is nil. An object that does not exist is no error.
func (c *Client) Label(ctx context.Context, ref Ref, labels map[string]any) error {
	return c.LabelAs(ctx, Manager, ref, labels)
}

// LabelAs is Label for another field manager.
func (c *Client) LabelAs(ctx context.Context, manager string, ref Ref, labels map[string]any) error {
	patch := map[string]any{"metadata": map[string]any{"labels": labels}}
	if _, err := c.Patch(ctx, ref, patch, Write{Manager: manager, Quiet: true}); err != nil && !Absent(err) {
		return fmt.Errorf("label %s: %w", ref, err)
	}
	return nil
}

// Disown takes an owner's label off those of some objects that have it.
func (c *Client) Disown(ctx context.Context, owner string, refs []Ref) error {
	return All(ctx, refs, func(ctx context.Context, ref Ref) error {
		live, err := c.Metadata(ctx, ref)
		if err != nil || OwnerOf(live) != owner {
			return err
		}
		return c.Label(ctx, ref, map[string]any{OwnerLabel: nil})
	})
}
