package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const maxEvents = 5

// Explain says what is known of why an object is not ready: its pods' troubles and recent events.
// What cannot be read is left out, since the caller already has a failure to report.
func (c *Client) Explain(ctx context.Context, ref Ref) []string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	var lines []string
	related := map[string]bool{ref.Kind + "/" + ref.Name: true}
	object, _ := c.Get(ctx, ref)
	if query := podsOf(object); PodTemplate(object) != nil && query != (Query{}) {
		// A pod that could not be created leaves its event on the ReplicaSet.
		sets, _ := c.List(ctx, Ref{"apps/v1", "ReplicaSet", ref.Namespace, ""}, query)
		for _, set := range sets {
			related["ReplicaSet/"+RefOf(set).Name] = true
		}
		pods, _ := c.List(ctx, Core("Pod", ref.Namespace, ""), query)
		for _, pod := range pods {
			if trouble := podTrouble(pod); trouble != "" && len(lines) < 2 {
				lines = append(lines, fmt.Sprintf("%s: %s", RefOf(pod), trouble))
				related["Pod/"+RefOf(pod).Name] = true
				for _, claim := range MountedClaims(pod) {
					related["PersistentVolumeClaim/"+claim] = true
				}
			}
		}
	}

	events, _ := c.List(ctx, Core("Event", cmp.Or(ref.Namespace, "default"), ""), Query{})
	subject := func(e map[string]any) string {
		return Text(e, "involvedObject", "kind") + "/" + Text(e, "involvedObject", "name")
	}
	when := func(e map[string]any) string { return cmp.Or(Text(e, "lastTimestamp"), Text(e, "eventTime")) }
	events = slices.DeleteFunc(events, func(e map[string]any) bool { return !related[subject(e)] })
	// Warnings sort last, so that they are the ones kept.
	slices.SortStableFunc(events, func(a, b map[string]any) int {
		return cmp.Or(cmp.Compare(Text(a, "type"), Text(b, "type")), cmp.Compare(when(a), when(b)))
	})
	for _, e := range events[max(0, len(events)-maxEvents):] {
		lines = append(lines, fmt.Sprintf("event: %s: %s: %s", subject(e), Text(e, "reason"), strings.TrimSpace(Text(e, "message"))))
	}
	return lines
}

func podTrouble(pod map[string]any) string {
	if scheduled, reason := condition(pod, "PodScheduled"); !scheduled && reason != "" {
		return reason
	}
	for _, container := range containerStatuses(pod) {
		for _, state := range []string{"waiting", "terminated"} {
			if reason := Text(container, "state", state, "reason"); reason != "" && reason != "Completed" {
				return strings.TrimSuffix(fmt.Sprintf("container %s: %s: %s", Text(container, "name"), reason, Text(container, "state", state, "message")), ": ")
			}
		}
	}
	if ready, reason := condition(pod, "Ready"); !ready && Text(pod, "status", "phase") != "Succeeded" {
		return cmp.Or(reason, "it is not ready")
	}
	return ""
}
