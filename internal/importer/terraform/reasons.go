package terraform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/importer"
)

const (
	askedOfEKS = "Slipway asks EKS for it"
	shapesAWS  = "it shaped an IAM role or another AWS resource, which stays as Terraform left it"
)

var aboutAWS = regexp.MustCompile(`(^|_)(irsa|iam|role|policy|policies|arns?|sqs|queue|kms|log_group|tags|asg|oidc_providers|rule|aga|ipv6|private_zone|cluster_domain|session|karpenter_node|gameserver|s3_bucket)(_|$)`)

// explain gives a reason to an input of a module, or a key of a chart's settings, that nothing has read.
func explain(s *setting) {
	switch key := strings.TrimPrefix(s.Key, "eks_"); {
	case !s.Open():
		if _, isMap := s.Peek().(map[string]any); isMap && aboutAWS.MatchString(key) {
			for _, part := range s.Items() {
				if part.Open() {
					part.Leave(shapesAWS)
				}
			}
		}
	case s.Blank() && aboutAWS.MatchString(key) && s.PeekText() == "":
		s.MarkUnneeded("it is empty")
	case slices.Contains([]string{"cluster_endpoint", "cluster_arn", "oidc_provider", "oidc_provider_arn", "kubernetes_version", "addon_context"}, key):
		s.MarkUnneeded(askedOfEKS)
	case slices.Contains([]string{"data_plane_wait_arn", "create_delay_duration", "create_delay_dependencies"}, key):
		s.MarkUnneeded("each step waits for what it needs")
	case key == "remove_default_coredns_deployment":
		s.MarkUnneeded("it was done once, and is not done again")
	case strings.HasPrefix(key, "crossplane_") && strings.HasSuffix(key, "_provider"):
		s.Leave("the provider's objects stay as they are; to manage them, list them under manifests")
	case key == "observability_tag":
		s.MarkUnneeded("Slipway sends no telemetry")
	case aboutAWS.MatchString(key):
		s.Leave(shapesAWS)
	}
}

// helmReasons has the Helm provider's settings that a blueprint has no field for: those that make a difference if set, and the rest.
func helmReasons() (differs, same map[string]string) {
	differs = map[string]string{
		"disable_webhooks": "hooks always run", "skip_crds": "a chart's CRDs are always installed", "postrender": "no program is run on a chart's output; write its changes as patches on the add-on",
		"verify": `signatures are not checked; "slipway lock" pins each chart's digest`, "keyring": "signatures are not checked",
		"force_update": "objects are updated in place", "recreate_pods": "pods restart only when their template changes",
		"reuse_values": "the blueprint's values are all the values", "devel": "a chart has one exact version",
		"repository_key_file": "client certificates are not used", "repository_cert_file": "client certificates are not used",
		"disable_openapi_validation": "objects are always validated", "dependency_update": "a chart must hold its subcharts",
	}
	const waits, rollsBack = "up waits, unless the add-on has wait: false", "a failed upgrade is rolled back, unless the add-on has rollback: false"
	same = map[string]string{
		"description": "it is only a remark in the release's record", "create_namespace": "a namespace is made if it is missing",
		"wait": waits, "wait_for_jobs": waits, "lint": "every chart is checked first",
		"atomic": rollsBack, "cleanup_on_fail": rollsBack, "max_history": "ten revisions are kept",
		"reset_values": "the blueprint's values are all the values", "replace": "a failed release is always repaired", "render_subchart_notes": "it changes no object",
		"create_service_account_secret_token": "the service account stays as Terraform left it",
	}
	return differs, same
}

// forHelm reports whether v4 reads a key of a chart's settings.
func forHelm(key string) bool {
	differs, same := helmReasons()
	return differs[key]+same[key] != "" || slices.Contains([]string{
		"name", "namespace", "chart", "repository", "repository_username", "repository_password", "version", "timeout",
		"values", "set", "set_values", "set_sensitive", "service_account",
	}, key)
}

func explainHelm(config *setting) {
	differs, same := helmReasons()
	for _, s := range config.Items() {
		switch {
		case !s.Open():
		case differs[s.Key] != "" && s.Blank():
			s.MarkUnneeded("it is off")
		case differs[s.Key] != "":
			s.Leave(differs[s.Key])
		case same[s.Key] != "":
			s.MarkUnneeded(same[s.Key])
		default:
			explain(s)
		}
	}
}

// explainUnread accounts for the keys of an untyped input that the module ignores.
func explainUnread(s *setting) {
	for _, item := range s.Items() {
		item.MarkRestUnneeded(neverRead)
	}
}

const neverRead = "the module does not read this key"

// known reports whether a map or list can be looked into, and leaves it if only Terraform knows it.
func known(s *setting) bool {
	if text := s.PeekText(); importer.HasHole(text) {
		s.Leave("only Terraform knows what it holds: " + text)
		return false
	}
	return true
}
