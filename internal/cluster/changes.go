package cluster

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/plan"
)

// Limits on a plan's diffs, which a changed CRD would otherwise fill.
const (
	maxChanges = 40
	maxValue   = 2000
)

// Added returns the changes that say that a chart's objects are made.
func Added(objects ...*chart.Object) []plan.Change {
	var changes []plan.Change
	for _, o := range objects {
		changes = append(changes, plan.Change{Object: o.String(), To: o.APIVersion})
	}
	return changes
}

// Removed returns the changes that say that objects are deleted.
func Removed(refs []kube.Ref) []plan.Change {
	var changes []plan.Change
	for _, ref := range refs {
		changes = append(changes, plan.Change{Object: ref.String(), From: ref.APIVersion})
	}
	return changes
}

// Names returns objects as a plan names them.
func Names(refs []kube.Ref) []string {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.String())
	}
	return names
}

// Changed words an object's differences. They must have been concealed, since half of a secret would no longer be recognised.
func Changed(ref kube.Ref, differences []kube.Difference) []plan.Change {
	var changes []plan.Change
	for i, d := range differences {
		if i == maxChanges {
			return append(changes, plan.Change{Object: ref.String(), Field: "…", To: fmt.Sprintf("%d more fields", len(differences)-i)})
		}
		changes = append(changes, plan.Change{Object: ref.String(), Field: d.Field, From: word(d.From), To: word(d.To)})
	}
	return changes
}

func word(value any) string {
	if value == nil {
		return ""
	}
	text, isText := value.(string)
	if !isText || text == "" {
		data, _ := json.Marshal(value)
		text = string(data)
	}
	if len(text) > maxValue {
		text = strings.ToValidUTF8(text[:maxValue], "") + "…"
	}
	return text
}
