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

const retentionField = "persistentVolumeClaimRetentionPolicy"

// DeletesClaims reports whether an object is a StatefulSet whose claims go when it does.
func DeletesClaims(object map[string]any) bool {
	return RefOf(object).Is("apps", "StatefulSet") && Text(object, "spec", retentionField, "whenDeleted") == "Delete"
}

// ShedsClaims reports whether applying a StatefulSet may scale it down, and so have its policy delete claims.
func ShedsClaims(want, live map[string]any) bool {
	wanted := 1
	if Field(want, "spec", "replicas") != nil {
		wanted = Number(want, "spec", "replicas")
	}
	return RefOf(want).Is("apps", "StatefulSet") && Text(want, "spec", retentionField, "whenScaled") == "Delete" &&
		max(Number(live, "spec", "replicas"), Number(live, "status", "replicas")) > wanted
}

// ClaimOrdinal returns the number of the StatefulSet's pod that a claim was made for, if it was made for one.
// A chart's StatefulSet may name no namespace, and is then taken to be in the claim's.
func ClaimOrdinal(set map[string]any, claim Ref) (ordinal int, ok bool) {
	ref := RefOf(set)
	if !ref.Is("apps", "StatefulSet") || !claim.Is("", "PersistentVolumeClaim") || ref.Namespace != "" && claim.Namespace != ref.Namespace {
		return 0, false
	}
	for _, template := range Items(set, "spec", "volumeClaimTemplates") {
		suffix, named := strings.CutPrefix(claim.Name, Text(template, "metadata", "name")+"-"+ref.Name+"-")
		number, err := strconv.ParseUint(suffix, 10, 31)
		if named && err == nil {
			return int(number), true
		}
	}
	return 0, false
}

// Claims returns the metadata of the claims that a StatefulSet's pods have been given.
func (c *Client) Claims(ctx context.Context, namespace string, set map[string]any) ([]map[string]any, error) {
	if len(Items(set, "spec", "volumeClaimTemplates")) == 0 {
		return nil, nil
	}
	claims, err := c.List(ctx, Core("PersistentVolumeClaim", namespace, ""), Query{MetadataOnly: true})
	return slices.DeleteFunc(claims, func(claim map[string]any) bool {
		_, made := ClaimOrdinal(set, RefOf(claim))
		return !made
	}), err
}

// ScaleDown applies a StatefulSet with a policy that keeps its claims, and waits until the pods that it sheds are gone.
// Kubernetes deletes a claim only along with its pod, so the chart's own policy is harmless after that.
func (c *Client) ScaleDown(ctx context.Context, want map[string]any, w Write, report func(string)) error {
	ref, policy := RefOf(want), Map(want, "spec", retentionField)
	policy["whenScaled"] = "Retain"
	_, err := c.Apply(ctx, ref, want, w)
	policy["whenScaled"] = "Delete"
	if err != nil {
		return err
	}
	return c.Wait(ctx, []Ref{ref}, func(live map[string]any) Health {
		if !observed(live) || Number(live, "status", "replicas") > Number(live, "spec", "replicas") {
			return Health{Reason: "it is scaling down, and keeps its claims"}
		}
		return Health{Ready: true}
	}, report)
}

func observed(live map[string]any) bool {
	return Number(live, "status", "observedGeneration") >= Number(live, "metadata", "generation")
}

// controllerPatience is how long the StatefulSet controller gets to notice a change.
const controllerPatience = 15 * time.Second

// retainClaims switches a StatefulSet's policy, so that its controller stops making it the owner of its claims.
func (c *Client) retainClaims(ctx context.Context, set map[string]any) error {
	ref := RefOf(set)
	patch := map[string]any{"metadata": map[string]any{"uid": UID(set)}}
	Ensure(patch, "spec")[retentionField] = map[string]any{"whenDeleted": "Retain", "whenScaled": "Retain"}
	_, err := c.Patch(ctx, ref, patch, Write{Manager: Manager, Quiet: true})
	if err != nil && !Absent(err) {
		return fmt.Errorf("have %s keep its claims: %w", ref, err)
	}
	start := time.Now()
	return Poll(ctx, func() (bool, error) {
		live, err := c.Get(ctx, ref)
		// A controller that does not run puts no reference back either.
		return observed(live) || time.Since(start) > controllerPatience, err
	})
}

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
