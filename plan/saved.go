package plan

// Saved is what "plan --out" keeps for a later up.
type Saved struct {
	// File is the path of the blueprint or fleet, as it was given.
	File string `json:"file,omitempty"`
	// Only, Adopt and Regenerate are the options of those names that the plans were made with.
	Only       []string `json:"only,omitempty"`
	Adopt      bool     `json:"adopt,omitempty"`
	Regenerate []string `json:"regenerate,omitempty"`
	// Plans holds each cluster's plan, by the cluster's name.
	Plans map[string]*Plan `json:"-"`
}
