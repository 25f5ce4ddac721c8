package gitops

import (
	"strings"
	"time"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

const (
	fluxTracking = "kustomize.toolkit.fluxcd.io/name"
	fluxRefresh  = "reconcile.fluxcd.io/requestedAt"
)

func (fluxCD) Tracks(name string, live Object) bool { return kube.LabelsOf(live)[fluxTracking] == name }
func (fluxCD) Lists(root Object, ref kube.Ref) bool { return ref.In(Inventory(root)) }
func (fluxCD) Pending(root Object, _ kube.Ref) bool { return !StateOf(root).Ready }

func (fluxCD) Guard(live Object, _ bool) Object {
	if Annotation(live, chart.PolicyAnnotation) == "keep" {
		return nil
	}
	return keepAnnotations()
}

// Suspend also drops the finalizer that uninstalls.
func (fluxCD) Suspend() Object {
	return Object{"metadata": Object{"finalizers": nil}, "spec": Object{"suspend": true}}
}

func (fluxCD) Resume() Object          { return Object{"spec": Object{"suspend": nil}} }
func (fluxCD) Refresh() Object         { return annotating(fluxRefresh, time.Now().Format(time.RFC3339Nano)) }
func (fluxCD) Reassess(Object) Object  { return nil }
func (f fluxCD) Restart(Object) Object { return f.Refresh() }

func (fluxCD) state(live Object) State {
	conditions := map[string]Object{}
	for _, c := range kube.Items(live, "status", "conditions") {
		conditions[kube.Text(c, "type")] = c
	}
	ready := conditions["Ready"]
	s := State{Answered: len(conditions) > 0, Reason: kube.Text(ready, "message"), Running: ready["status"] == "Unknown"}
	s.Current = kube.Number(ready, "observedGeneration") == kube.Number(live, "metadata", "generation") &&
		(Annotation(live, fluxRefresh) == "" || Annotation(live, fluxRefresh) == kube.Text(live, "status", "lastHandledReconcileAt"))
	switch {
	case !s.Answered:
		s.Reason = "Flux has not looked at it"
	case !s.Current:
		s.Reason = "Flux has not reconciled it yet"
	case ready["status"] == "True":
		s.Applied, s.Ready, s.Reason = true, true, ""
	case conditions["Stalled"]["status"] == "True":
		s.Faulty, s.Failed = true, true
	default:
		s.Faulty = strings.HasSuffix(kube.Text(ready, "reason"), "Failed")
		s.NoFolder = strings.Contains(s.Reason, "kustomization path not found")
	}
	return s
}
