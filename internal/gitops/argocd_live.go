package gitops

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/kube"
)

// What Argo CD leaves on the objects that it applies, and the annotations that ask something of it.
const (
	ArgoManager = "argocd-controller"
	// ArgoRBACManager creates roles and their bindings, before ArgoManager applies them.
	ArgoRBACManager = "argocd-application-controller"
	// ArgoHookFinalizer is on a hook until the sync that made it ends.
	ArgoHookFinalizer = "argocd.argoproj.io/hook-finalizer"

	argoTracking = "argocd.argoproj.io/tracking-id"
	argoRefresh  = "argocd.argoproj.io/refresh"
	argoSkip     = "argocd.argoproj.io/skip-reconcile"
)

func (argoCD) Tracks(name string, live Object) bool {
	if id := Annotation(live, argoTracking); id != "" {
		return strings.HasPrefix(id, name+":")
	}
	// CRDs get no mark, and Argo CD may be set to mark with a label of any name.
	return kube.AppliedBy(live, ArgoManager)
}

func (argoCD) Lists(root Object, ref kube.Ref) bool {
	return slices.ContainsFunc(kube.Items(root, "status", "resources"), func(r Object) bool {
		return resourceRef(r).ID() == ref.ID() && r["requiresPruning"] != true
	})
}

func (a argoCD) Pending(root Object, ref kube.Ref) bool {
	return a.Lists(root, ref) && slices.ContainsFunc(kube.Items(root, "status", "resources"), func(r Object) bool {
		return resourceRef(r).ID() == ref.ID() && r["status"] != "Synced"
	})
}

// Guard leaves the chart's own options while it has the object, since Argo CD would put them back. It never prunes a CRD.
func (argoCD) Guard(live Object, dropped bool) Object {
	options := Annotation(live, argoSyncOptions)
	if kube.RefOf(live).IsCRD() || strings.Contains(options, "Prune=false") || options != "" && !dropped {
		return nil
	}
	annotations := Object{argoSyncOptions: "Prune=false,Delete=false"}
	if dropped || Annotation(live, argoCompare) == "" {
		annotations[argoCompare] = "IgnoreExtraneous"
	}
	return annotations
}

// Suspend also drops the finalizers that Argo CD adds for a chart's deletion hooks.
func (argoCD) Suspend() Object {
	return Object{"metadata": Object{"finalizers": nil, "annotations": Object{argoSkip: "true"}}, "operation": nil}
}

func (argoCD) Resume() Object { return annotating(argoSkip, nil) }

// Refresh is a hard one, which also forgets a failure to render that Argo CD would otherwise repeat from its cache.
func (argoCD) Refresh() Object { return annotating(argoRefresh, "hard") }

// Reassess saves minutes after Argo CD has taken a new CRD for degraded, or has failed to reach the cluster and written no status.
func (a argoCD) Reassess(live Object) Object {
	// Only a change wakes the controller.
	if Annotation(live, argoRefresh) == "normal" {
		return a.Refresh()
	}
	return annotating(argoRefresh, "normal")
}

func (argoCD) Restart(live Object) Object {
	return Object{"status": Object{"operationState": nil}, "operation": Object{
		"initiatedBy": Object{"username": "slipway"}, "retry": kube.Field(live, "spec", "syncPolicy", "retry"),
		"sync": Object{"prune": true, "syncOptions": kube.Field(live, "spec", "syncPolicy", "syncOptions")},
	}}
}

// SyncsOlder reports whether an Application has a sync under way that is not known to be of its present source and commit.
func SyncsOlder(live Object) bool {
	return live["operation"] != nil && !ofPresentSource(kube.Map(live, "status", "operationState", "syncResult"), live)
}

// Interrupt returns the patch that ends an Application's running sync if that is for an older source or commit, and otherwise nil.
// Argo CD would go on retrying it, or waiting for its waves, and start no other.
func Interrupt(live Object) Object {
	state := kube.Map(live, "status", "operationState")
	if !SyncsOlder(live) || state["phase"] != "Running" || state["syncResult"] == nil {
		return nil
	}
	return Object{"status": Object{"operationState": Object{"phase": "Terminating"}}}
}

// state looks at sync and operation as well as health, since an Application with nothing in it is healthy.
func (argoCD) state(live Object) State {
	status := kube.Map(live, "status")
	phase, message := kube.Text(status, "operationState", "phase"), kube.Text(status, "operationState", "message")
	s := State{Answered: len(status) > 0, Running: live["operation"] != nil}
	s.Current = s.Answered && Annotation(live, argoRefresh) == "" &&
		reflect.DeepEqual(kube.Field(status, "sync", "comparedTo", "source"), kube.Field(live, "spec", "source"))
	for _, c := range kube.Items(status, "conditions") {
		if kind := kube.Text(c, "type"); strings.HasSuffix(kind, "Error") && kind != "SyncError" {
			s.Faulty, s.Reason = true, kube.Text(c, "message")
			s.NoFolder = s.Current && strings.Contains(s.Reason, "app path does not exist")
			return s
		}
	}
	synced := kube.Text(status, "sync", "status") == "Synced"
	switch {
	case !s.Answered:
		s.Reason = "Argo CD has not looked at it"
	case s.Running:
		s.Reason = "syncing: " + cmp.Or(message, "starting")
	case !s.Current:
		s.Reason = "Argo CD has not compared it yet"
	case (phase == "Failed" || phase == "Error") && (!synced || failedHook(status)):
		s.Faulty, s.Failed, s.Reason = true, true, "the sync failed: "+message
	case !synced:
		s.Reason = "out of sync" + firstResource(status, func(r Object) bool { return r["status"] == "OutOfSync" })
	case kube.Text(status, "health", "status") != "Healthy":
		s.Applied = true
		s.Reason = "synced, but " + strings.ToLower(cmp.Or(kube.Text(status, "health", "status"), "unknown")) +
			firstResource(status, func(r Object) bool {
				return !slices.Contains([]string{"", "Healthy"}, kube.Text(r, "health", "status"))
			})
	default:
		s.Applied, s.Ready = true, true
	}
	return s
}

func failedHook(status Object) bool {
	return slices.ContainsFunc(kube.Items(status, "operationState", "syncResult", "resources"), func(r Object) bool {
		return r["hookType"] != nil && r["hookPhase"] == "Failed"
	})
}

func firstResource(status Object, matches func(Object) bool) string {
	resources := kube.Items(status, "resources")
	if i := slices.IndexFunc(resources, matches); i >= 0 {
		return ": " + resourceRef(resources[i]).String()
	}
	return ""
}

// HasSynced reports whether a sync of an Application has ever succeeded.
func HasSynced(live Object) bool { return len(kube.Items(live, "status", "history")) > 0 }

// SyncedAsItIs reports whether an Application's last good sync was of the source and commit that it has now.
func SyncedAsItIs(live Object) bool {
	history := kube.Items(live, "status", "history")
	return len(history) > 0 && ofPresentSource(history[len(history)-1], live)
}

func ofPresentSource(sync, live Object) bool {
	return reflect.DeepEqual(sync["source"], kube.Field(live, "spec", "source")) && sync["revision"] == kube.Field(live, "status", "sync", "revision")
}
