package deploy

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

func added(o *chart.Object) plan.Change { return plan.Change{Object: o.String(), To: o.APIVersion} }

// changes words differences, with secrets masked.
func (l *live) changes(ref kube.Ref, differences []kube.Difference) []plan.Change {
	// Masking comes first, since half of a secret would no longer be recognised.
	if !l.session.options.ShowSecrets && len(differences) > 0 {
		differences = l.concealer(ref).conceal(differences)
	}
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
