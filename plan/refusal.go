package plan

import (
	"fmt"
	"slices"
	"strings"
)

// HazardError refuses a plan for hazards that nobody has consented to.
type HazardError struct{ Hazards []Hazard }

func (e *HazardError) Error() string {
	var text strings.Builder
	var kinds []string
	text.WriteString("the plan has hazards that need consent:")
	for _, h := range e.Hazards {
		fmt.Fprintf(&text, "\n  %s: %s", h.Kind, h.Message)
		kinds = append(kinds, string(h.Kind))
	}
	fmt.Fprintf(&text, "\n  fix: see that the blueprint is whole; if all this is meant, run up with --allow %s", strings.Join(slices.Compact(kinds), ","))
	return text.String()
}

// UnapprovedError refuses a plan that goes beyond the approved one.
type UnapprovedError struct {
	// Excess has only the steps, changes and hazards that were not approved. Each step's Reason says what is wrong.
	Excess *Plan
}

func (e *UnapprovedError) Error() string {
	var text strings.Builder
	text.WriteString("the run would do what the saved plan does not have:")
	for _, h := range e.Excess.Hazards {
		fmt.Fprintf(&text, "\n  %s: %s", h.Kind, h.Message)
	}
	for _, step := range e.Excess.Steps {
		fmt.Fprintf(&text, "\n  %s: %s", step.ID, step.Reason)
	}
	text.WriteString("\n  fix: make a new plan with plan --out, and review that")
	return text.String()
}
