package kube

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
)

// keyedList is a list in which Kubernetes allows two items with one key, and a server-side apply does not.
type keyedList struct {
	holder map[string]any
	// place names the holder, and field the list in it.
	place, field string
}

func keyedLists(object map[string]any) []keyedList {
	if RefOf(object).Is("", "ServiceAccount") {
		return []keyedList{{object, "", "secrets"}}
	}
	pod := Map(PodTemplate(object), "spec")
	if pod == nil {
		return nil
	}
	lists := []keyedList{{pod, "", "imagePullSecrets"}, {pod, "", "hostAliases"}}
	for _, container := range slices.Concat(Items(pod, "initContainers"), Items(pod, "containers")) {
		name := Text(container, "name")
		lists = append(lists, keyedList{container, name, "env"}, keyedList{container, name, "ports"})
	}
	return lists
}

func (l keyedList) key(item map[string]any) string {
	switch l.field {
	case "ports":
		return fmt.Sprintf("%d/%s", Number(item, "containerPort"), cmp.Or(Text(item, "protocol"), "TCP"))
	case "hostAliases":
		return Text(item, "ip")
	}
	return Text(item, "name")
}

// dropEarlier removes each item whose key comes again, if needless says so. That is given the items from it to that next one.
func (l keyedList) dropEarlier(needless func(span []map[string]any) bool) {
	items := Items(l.holder, l.field)
	var kept []any
	for i, item := range items {
		next := slices.IndexFunc(items[i+1:], func(later map[string]any) bool { return l.key(later) == l.key(item) })
		if next < 0 || !needless(items[i:i+next+2]) {
			kept = append(kept, item)
		}
	}
	if len(kept) < len(items) {
		l.holder[l.field] = kept
	}
}

// dropShadowed removes the repeated items that have no effect.
func dropShadowed(object map[string]any) {
	for _, l := range keyedLists(object) {
		l.dropEarlier(func(span []map[string]any) bool {
			if l.field != "env" {
				return reflect.DeepEqual(span[0], span[len(span)-1])
			}
			// The last value of a variable wins, but those up to it may be made from an earlier one.
			reference := "$(" + l.key(span[0]) + ")"
			return !slices.ContainsFunc(span[1:], func(later map[string]any) bool { return strings.Contains(Text(later, "value"), reference) })
		})
	}
}

// Repeated names the first key that comes twice in a list which only a server-side apply objects to, or returns "".
func Repeated(object map[string]any) string {
	for _, l := range keyedLists(object) {
		seen := map[string]bool{}
		for _, item := range Items(l.holder, l.field) {
			key := l.key(item)
			if seen[key] {
				return fmt.Sprintf("%s[%s]", l.field, key)
			}
			seen[key] = true
		}
	}
	return ""
}

// Applicable returns an object that repeats nothing: itself, or a copy with the last item of each key.
func Applicable(object map[string]any) map[string]any {
	if Repeated(object) == "" {
		return object
	}
	object = runtime.DeepCopyJSON(object)
	for _, l := range keyedLists(object) {
		l.dropEarlier(func([]map[string]any) bool { return true })
	}
	return object
}

// applyRepeating applies an object whose repeated items all count, such as one port under two names.
// The server works out the apply without them, and its result is then written with the whole lists.
func (c *Client) applyRepeating(ctx context.Context, ref Ref, object map[string]any, w Write) (written map[string]any, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		merged, err := c.Apply(ctx, ref, Applicable(object), Write{Manager: w.Manager, DryRun: true})
		if err != nil {
			return err
		}
		if resourceVersion(merged) == "" {
			written, err = c.Create(ctx, object, w)
			return err
		}
		restoreLists(merged, object)
		written, err = c.Update(ctx, merged, w)
		return err
	})
	if err != nil || w.DryRun {
		return written, err
	}
	// The next plan sees which fields the chart drops only if they count as applied.
	return written, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := c.Metadata(ctx, ref)
		if live == nil {
			return err
		}
		return c.TakeFields(ctx, live, w.Manager)
	})
}

func restoreLists(merged, object map[string]any) {
	for _, whole := range keyedLists(object) {
		for _, l := range keyedLists(merged) {
			if l.place == whole.place && l.field == whole.field && whole.holder[l.field] != nil {
				l.holder[l.field] = whole.holder[l.field]
			}
		}
	}
}
