package plan

// HazardKind is a kind of harm that a run does only with consent.
type HazardKind string

const (
	// Outage is the loss of the last compute, of a controller that something relies on, or of the only place where some pods fit.
	Outage HazardKind = "outage"
	// Exposure is a protection that is loosened because its field is absent from the blueprint.
	Exposure HazardKind = "exposure"
	// Removal is the removal of more than two add-ons or teams in one run.
	Removal HazardKind = "removal"
)

// HazardKinds returns all the kinds.
func HazardKinds() []HazardKind { return []HazardKind{Outage, Exposure, Removal} }

// Hazard is one harm that a plan would do.
type Hazard struct {
	Kind HazardKind `json:"kind"`
	// Message says what would happen, and names what is at risk.
	Message string `json:"message"`
	// Objects lists all that is at risk, by names that are the same from run to run.
	Objects []string `json:"objects,omitempty"`
	// Fix says how to go on without the harm.
	Fix string `json:"fix,omitempty"`
}
