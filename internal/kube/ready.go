package kube

import (
	"cmp"
	"fmt"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Health is whether an object works.
type Health struct {
	Ready bool
	// Failed is set when waiting will not help.
	Failed bool
	// Reason is empty for an object that is ready.
	Reason string
}

func condition(object map[string]any, name string) (holds bool, reason string) {
	for _, c := range Items(object, "status", "conditions") {
		if Text(c, "type") == name {
			return Text(c, "status") == "True", cmp.Or(Text(c, "message"), Text(c, "reason"))
		}
	}
	return false, ""
}

// HealthOf judges a live object as Helm's kstatus does, and also asks that Jobs have finished
// and that aggregated APIs answer. A nil object is missing.
func HealthOf(object map[string]any) Health {
	switch ref := RefOf(object); {
	case object == nil:
		return Health{Reason: "it does not exist"}
	case ref.IsAPIService():
		if available, reason := condition(object, "Available"); !available {
			return Health{Reason: cmp.Or(reason, "it is not available")}
		}
		return Health{Ready: true}
	case ref.Is("batch", "Job"):
		outcome := outcomeOf(object)
		if !outcome.Failed && Field(object, "spec", "suspend") == true {
			return Health{Ready: true}
		}
		return outcome
	case ref.Is("apps", "Deployment") && Field(object, "spec", "paused") == true && !Terminating(object):
		// It gets no further until someone resumes it.
		return Health{Ready: true}
	case ref.Is("", "PersistentVolumeClaim") && Text(object, "status", "phase") == "Pending" && !Terminating(object):
		// A claim often binds only once a pod uses it, and that pod's workload is then what waits.
		return Health{Ready: true}
	}
	result, err := status.Compute(&unstructured.Unstructured{Object: object})
	switch {
	case err != nil:
		return Health{Reason: fmt.Sprintf("its status cannot be read: %v", err)}
	case result.Status == status.CurrentStatus:
		return Health{Ready: true}
	}
	return Health{Failed: result.Status == status.FailedStatus, Reason: result.Message}
}

func outcomeOf(job map[string]any) Health {
	failed, reason := condition(job, "Failed")
	complete, _ := condition(job, "Complete")
	switch {
	case failed:
		return Health{Failed: true, Reason: cmp.Or(reason, "it failed")}
	case complete:
		return Health{Ready: true}
	case Field(job, "spec", "suspend") == true:
		return Health{Reason: "it is suspended"}
	}
	return Health{Reason: "it has not finished"}
}

// Finished judges a hook. A Job or a Pod must have run to its end, and anything else only exist.
func Finished(object map[string]any) Health {
	ref := RefOf(object)
	switch phase := Text(object, "status", "phase"); {
	case ref.Is("batch", "Job"):
		return outcomeOf(object)
	case ref.IsCRD():
		return HealthOf(object)
	case !ref.Is("", "Pod") || phase == "Succeeded":
		return Health{Ready: true}
	case phase == "Failed":
		return Health{Failed: true, Reason: cmp.Or(Text(object, "status", "message"), "it failed")}
	}
	return Health{Reason: "it has not finished"}
}
