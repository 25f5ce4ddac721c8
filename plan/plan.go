// Package plan holds what Slipway would do and what it is doing, as plain data.
package plan

import "github.com/eks-slipway/slipway/diag"

// Action is what a step does to its resource.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	Adopt  Action = "adopt"
	None   Action = "none"
)

// Group is the part of a blueprint that a step belongs to.
type Group string

// The groups, in the order in which a plan is shown.
const (
	GroupNetwork Group = "network"
	GroupCluster Group = "cluster"
	GroupNodes   Group = "nodes"
	GroupAddon   Group = "addon"
	GroupTeam    Group = "team"
)

// Step is one piece of work. It starts when all the steps that it needs have finished.
type Step struct {
	// ID is unique in a plan and the same from run to run, such as "aws/vpc" or "addon/istio/base".
	ID     string `json:"id"`
	Action Action `json:"action"`
	// Reason says why this action was chosen.
	Reason string   `json:"reason"`
	Needs  []string `json:"needs"`
	// Why gives the reason for each entry of Needs that has one.
	Why map[string]string `json:"why,omitempty"`
	// Addon is the add-on that the step belongs to, or empty.
	Addon   string   `json:"addon,omitempty"`
	Group   Group    `json:"group,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Effects say what the step does to what runs: restarts, replaced nodes, access, and what cannot be undone.
	Effects []string `json:"effects"`
	// Basis is left out of JSON, since secrets go into it. A [Saved] plan keeps it in a form that is safe to store.
	Basis Basis `json:"-"`
}

// Basis is what the approval of a step rests on, besides its changes.
type Basis struct {
	// Digest stands for all that the blueprint asks of the step, also what its changes mask or do not spell out.
	Digest string `json:"digest,omitempty"`
	// Secret is set if a secret went into the digest.
	Secret bool `json:"secret,omitempty"`
	// Recreates is set if the step deletes its resource and makes it again.
	Recreates bool `json:"recreates,omitempty"`
	// Provisional is set if its changes are known in full only once the steps before it have run.
	Provisional bool `json:"provisional,omitempty"`
	// Unseen is set if the cluster exists and did not answer. The step is then decided, and approved, once it does.
	Unseen bool `json:"unseen,omitempty"`
	// Resumes is set if it goes on with work that a run began and did not finish.
	Resumes bool `json:"resumes,omitempty"`
	// Revision is the last that an add-on has had, which tells whether a run has come to it since.
	Revision int `json:"revision,omitempty"`
	// PartOf names a step whose creation this one completes, or clears up after.
	PartOf string `json:"partOf,omitempty"`
}

// Change is one difference between what is live and what the blueprint asks for.
// Secret values are masked.
type Change struct {
	// Object names the Kubernetes object. It is empty for an AWS resource.
	Object string `json:"object,omitempty"`
	// Field is the path of the field. It is empty when a whole object comes or goes.
	Field string `json:"field,omitempty"`
	// From is empty for something added, and To for something removed.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Generated is set if the chart may put something random, the time, the revision or a future patch version into the new value or name, so that the run's can differ.
	Generated bool `json:"generated,omitempty"`
}

// Target says which cluster a plan is for.
type Target struct {
	Name  string `json:"name"`
	Owner string `json:"owner"`
	// Account and Region are empty for a KubeContext.
	Account     string `json:"account,omitempty"`
	Region      string `json:"region,omitempty"`
	KubeContext string `json:"kubeContext,omitempty"`
}

// Plan is all the steps of a run, each after the steps that it needs.
type Plan struct {
	Target Target `json:"target,omitzero"`
	// Caller is the AWS ARN that made the plan, and Commit that of the blueprint's repository, with "-dirty" if the work tree differs.
	// An empty plan has neither.
	Caller string `json:"caller,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Hazards each need consent before the plan can run.
	Hazards []Hazard `json:"hazards"`
	Steps   []Step   `json:"steps"`
	// Findings are the warnings of the checks.
	Findings diag.Findings `json:"findings"`
	// Notes say what the reader should know, such as what could not be checked.
	Notes []string `json:"notes,omitempty"`
	// Kept lists the data that the run leaves in place.
	Kept []string `json:"kept,omitempty"`
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool {
	for _, s := range p.Steps {
		if s.Action != None {
			return false
		}
	}
	return true
}
