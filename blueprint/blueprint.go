// Package blueprint is the format that describes a cluster and its add-ons, with its loader and its builder.
package blueprint

import (
	"errors"
	"strconv"
	"time"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// What a blueprint file starts with.
const (
	APIVersion = "slipway.dev/v1"
	Kind       = "Blueprint"
)

// Blueprint describes one cluster. Its strings may hold ${{ references }} until Expand replaces them.
type Blueprint struct {
	// APIVersion is slipway.dev/v1.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is Blueprint.
	Kind string `json:"kind,omitempty"`
	// Name is also the cluster's name.
	Name string `json:"name,omitempty"`
	// Owner marks all that this blueprint makes, and defaults to the name.
	// Blueprints with different owners share a cluster and leave each other alone.
	Owner string `json:"owner,omitempty"`
	// Extends lists the files that are merged under this one. Load has merged them, and leaves it empty.
	Extends []string `json:"extends,omitempty"`
	// Vars are values for ${{ vars.NAME }}.
	Vars map[string]any `json:"vars,omitempty"`
	// Secrets say where to read each ${{ secrets.NAME }}.
	Secrets map[string]Secret `json:"secrets,omitempty"`
	// Catalogs are folders of add-on entries, which may override the built-in ones.
	Catalogs []string `json:"catalogs,omitempty"`
	// Mirror moves all images, or all charts, to private copies.
	Mirror Mirror `json:"mirror,omitzero"`
	// Repositories give the logins and certificates of private chart repositories.
	Repositories []ChartRepository `json:"repositories,omitempty"`
	// LockFile is where "slipway lock" pins versions. The default is slipway.lock beside the blueprint.
	LockFile string `json:"lockFile,omitempty"`
	// Cluster is the cluster to make or to use.
	Cluster Cluster `json:"cluster,omitzero"`
	// Placement applies to every add-on's pods. DaemonSets get only the tolerations.
	Placement Placement `json:"placement,omitzero"`
	// Addons are catalog entries, charts, plain objects and EKS managed add-ons, by name.
	Addons map[string]Addon `json:"addons,omitempty"`
	// Teams are the people who use the cluster and their namespaces, by name.
	Teams map[string]Team `json:"teams,omitempty"`
	// GitOps hands add-ons and workloads to Argo CD or Flux.
	GitOps GitOps `json:"gitops,omitzero"`

	root *yamldoc.Node
	// warnings are those that only the files show, before they are merged.
	warnings diag.Findings
}

// Position returns where a field was set, such as Position("cluster", "version"). For a field that
// was not, it is the place of the nearest enclosing one. A blueprint written as a Go literal has none.
func (b *Blueprint) Position(path ...string) diag.Position { return b.root.Position(path...) }

// Secret names one source of a secret value.
type Secret struct {
	// Env is an environment variable.
	Env string `json:"env,omitempty"`
	// File is a file. One line break at its end is dropped if it holds a single line.
	File string `json:"file,omitempty"`
	// SSM is the name of a Parameter Store parameter.
	SSM string `json:"ssm,omitempty"`
	// SecretsManager is the name or ARN of a Secrets Manager secret.
	SecretsManager string `json:"secretsManager,omitempty"`
	// Key picks one field of a secret that is a JSON object.
	Key string `json:"key,omitempty"`
}

// Placement says which nodes add-ons run on.
type Placement struct {
	// NodeSelector is labels that a node must have.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are added to each chart's own.
	Tolerations []Toleration `json:"tolerations,omitempty"`
}

// Toleration lets a pod run on nodes with a matching taint.
type Toleration struct {
	Key string `json:"key,omitempty"`
	// Operator is Equal (the default) or Exists.
	Operator string `json:"operator,omitempty"`
	Value    string `json:"value,omitempty"`
	// Effect is NoSchedule, PreferNoSchedule, NoExecute, or empty for all.
	Effect            string `json:"effect,omitempty"`
	TolerationSeconds *int   `json:"tolerationSeconds,omitempty"`
}

// Duration is written as 10m, or as a number of seconds.
type Duration time.Duration

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	s := string(text)
	if _, err := strconv.Atoi(s); err == nil {
		s += "s"
	}
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed <= 0 {
		return errors.New("write a time such as 10m, or a number of seconds")
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes a duration.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }
