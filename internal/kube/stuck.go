package kube

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// HasUnreadyPods reports whether a live object is a StatefulSet with a pod that is not ready.
func HasUnreadyPods(live map[string]any) bool {
	return RefOf(live).Is("apps", "StatefulSet") && Number(live, "status", "readyReplicas") < Number(live, "status", "replicas")
}

// Unstick is ReplaceStuck for a StatefulSet that has just been applied.
func (g Guard) Unstick(ctx context.Context, ref Ref, report func(string)) error {
	start := time.Now()
	return Poll(ctx, func() (bool, error) {
		set, err := g.Cluster.Get(ctx, ref)
		if err != nil || !observed(set) {
			return time.Since(start) > controllerPatience, err
		}
		return true, g.ReplaceStuck(ctx, set, report)
	})
}

// ReplaceStuck deletes the pods that hold up a live StatefulSet's rolling update, and passes over any other object.
// Kubernetes waits for a broken pod to become ready before it replaces it, and so never gets over a bad revision.
func (g Guard) ReplaceStuck(ctx context.Context, set map[string]any, report func(string)) error {
	if !HasUnreadyPods(set) || Number(set, "status", "updatedReplicas") >= Number(set, "status", "replicas") {
		return nil
	}
	pods, err := g.Cluster.List(ctx, Core("Pod", RefOf(set).Namespace, ""), podsOf(set))
	if err != nil {
		return unlessForbidden(err)
	}
	stuck := stuckPods(set, pods)
	for _, pod := range stuck {
		report(fmt.Sprintf("replacing %s, which is not ready and is of a revision that is no longer wanted", RefOf(pod)))
	}
	judged := uids(stuck)
	_, err = g.Delete(ctx, Deletion{Refs: RefsOf(stuck), Belongs: func(live map[string]any) bool { return judged[UID(live)] }}, report)
	return unlessForbidden(err)
}

// unlessForbidden lets a caller who may not touch pods wait as it otherwise would.
func unlessForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// stuckPods returns the pods that a rolling update is to replace, and that are not ready.
// Those of the revision that it started from may yet recover, so they go one at a time, and only while the new one shows no trouble.
func stuckPods(set map[string]any, pods []map[string]any) []map[string]any {
	wanted, current := Text(set, "status", "updateRevision"), Text(set, "status", "currentRevision")
	if !observed(set) || wanted == "" || Text(set, "spec", "updateStrategy", "type") != "RollingUpdate" {
		return nil
	}
	partition, replicas := Number(set, "spec", "updateStrategy", "rollingUpdate", "partition"), Number(set, "spec", "replicas")
	var abandoned, old []map[string]any
	unsettled := false
	for _, pod := range pods {
		ready, _ := condition(pod, "Ready")
		revision := Text(pod, "metadata", "labels", "controller-revision-hash")
		owned := slices.ContainsFunc(ownerReferences(pod), func(owner map[string]any) bool { return Text(owner, "uid") == UID(set) })
		switch index := podIndex(set, pod); {
		case !owned:
		case Terminating(pod) || revision == wanted && !ready:
			unsettled = true
		case ready || index < partition || index >= replicas:
		case revision != current:
			abandoned = append(abandoned, pod)
		case comesBackUpdated(set, index):
			old = append(old, pod)
		}
	}
	if len(abandoned) > 0 || unsettled || len(old) == 0 {
		return abandoned
	}
	return []map[string]any{slices.MinFunc(old, func(a, b map[string]any) int { return podIndex(set, a) - podIndex(set, b) })}
}

// comesBackUpdated reports whether a pod of the current revision is made anew from the wanted one.
// Without a partition, Kubernetes takes the first pods to be the ones that are not yet to be updated.
func comesBackUpdated(set map[string]any, index int) bool {
	return Map(set, "spec", "updateStrategy", "rollingUpdate") != nil || index >= Number(set, "status", "currentReplicas")-1
}

// podIndex returns a pod's place among its StatefulSet's, from 0, or less if it has none.
func podIndex(set, pod map[string]any) int {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(RefOf(pod).Name, RefOf(set).Name+"-"))
	if err != nil {
		return -1
	}
	return ordinal - Number(set, "spec", "ordinals", "start")
}
