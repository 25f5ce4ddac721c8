package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/watch"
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

// maxLogLines is how much of a log's end is read.
const maxLogLines = 100

// Log is the end of a container's log, unmasked.
type Log struct {
	Pod       Ref
	Container string
	Text      string
	// Err is why it could not be read.
	Err error
}

// podsOf selects a Pod itself, or those of a live workload.
func podsOf(live map[string]any) Query {
	if ref := RefOf(live); ref.Is("", "Pod") {
		return named(ref)
	}
	return Query{Labels: labelSet(Map(live, "spec", "selector", "matchLabels")).String()}
}

func containerStatuses(pod map[string]any) []map[string]any {
	return slices.Concat(Items(pod, "status", "initContainerStatuses"), Items(pod, "status", "containerStatuses"))
}

func hasFailed(container map[string]any) bool {
	ended := Map(container, "state", "terminated")
	if ended == nil {
		ended = Map(container, "lastState", "terminated")
	}
	return Number(ended, "exitCode") != 0
}

// telling returns the statuses of the containers whose logs say most: those that failed, or else those that run, or else those that ran.
func telling(pod map[string]any) []map[string]any {
	for _, tells := range []func(map[string]any) bool{
		hasFailed,
		func(container map[string]any) bool { return Map(container, "state", "running") != nil },
		func(container map[string]any) bool { return Map(container, "state", "terminated") != nil },
	} {
		found := slices.DeleteFunc(containerStatuses(pod), func(container map[string]any) bool { return !tells(container) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// logsOf is not ended by ctx, since a log is wanted most when time has run out.
func (c *Client) logsOf(ctx context.Context, pod map[string]any) []Log {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	var logs []Log
	for _, container := range telling(pod) {
		log := Log{Pod: RefOf(pod), Container: Text(container, "name")}
		restarted := hasFailed(container) && Map(container, "state", "running") != nil
		request := c.rest.Get().AbsPath("/api/v1").Namespace(log.Pod.Namespace).Resource("pods").Name(log.Pod.Name).SubResource("log").
			Param("container", log.Container).Param("tailLines", strconv.Itoa(maxLogLines)).Param("previous", strconv.FormatBool(restarted))
		text, err := c.do(ctx, request)
		log.Text, log.Err = string(text), err
		logs = append(logs, log)
	}
	return logs
}

// Logs returns the logs of a live Pod, or of the newest pod of a live Job that has any.
func (c *Client) Logs(ctx context.Context, live map[string]any) []Log {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	// Pods that cannot be listed have no log to show.
	pods, _ := c.List(ctx, Core("Pod", RefOf(live).Namespace, ""), podsOf(live))
	pods = slices.DeleteFunc(pods, func(pod map[string]any) bool { return len(telling(pod)) == 0 })
	if len(pods) == 0 {
		return nil
	}
	return c.logsOf(ctx, slices.MaxFunc(pods, func(a, b map[string]any) int {
		return cmp.Compare(Text(a, "metadata", "creationTimestamp"), Text(b, "metadata", "creationTimestamp"))
	}))
}

// KeepLogs reads the logs of a Job's containers as they fail, since a Job that gives up may delete its pods at once.
// stop returns those of the last failure.
func (c *Client) KeepLogs(ctx context.Context, live map[string]any) (stop func() []Log) {
	ctx, cancel := context.WithCancel(ctx)
	var kept []Log
	read := map[string]bool{}
	keep := func(_ watch.EventType, pod map[string]any) bool {
		for _, container := range containerStatuses(pod) {
			failure := fmt.Sprint(UID(pod), container["name"], container["restartCount"], Map(container, "state", "terminated") != nil)
			if !hasFailed(container) || read[failure] {
				continue
			}
			read[failure] = true
			if logs := c.logsOf(ctx, pod); Readable(logs) {
				kept = logs
			}
		}
		return false
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		// The wait for the Job reports whatever keeps this from working.
		_ = Poll(ctx, func() (bool, error) {
			err := c.watch(ctx, Core("Pod", RefOf(live).Namespace, ""), podsOf(live), "", keep)
			return err != nil && !Transient(err), nil
		})
	})
	return func() []Log {
		cancel()
		watching.Wait()
		return kept
	}
}

// Readable reports whether any of some logs could be read.
func Readable(logs []Log) bool {
	return slices.ContainsFunc(logs, func(log Log) bool { return log.Err == nil })
}
