package plan

import "time"

// State is where a step stands.
type State string

// A step is Started, may be Waiting any number of times, and ends Done or Failed.
// One that never starts is Skipped. A Note belongs to no step.
const (
	Started State = "started"
	Waiting State = "waiting"
	Done    State = "done"
	Failed  State = "failed"
	Skipped State = "skipped"
	Note    State = "note"
)

// Interrupted is the message of a step that failed only because the run was stopped.
const Interrupted = "interrupted"

// Event reports progress. One run delivers its events one at a time.
type Event struct {
	Time   time.Time `json:"time"`
	Step   string    `json:"step,omitempty"`
	Action Action    `json:"action,omitempty"`
	State  State     `json:"state"`
	// Message says what the step waits for, or why it failed or was skipped.
	Message string `json:"message,omitempty"`
	// Total is how many steps of the run change something, and Finished how many of those have succeeded. A Note has neither.
	Finished int `json:"finished,omitempty"`
	Total    int `json:"total,omitempty"`
}
