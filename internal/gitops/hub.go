package gitops

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/eks-slipway/slipway/internal/catalog"
	"github.com/eks-slipway/slipway/internal/kube"
	"github.com/eks-slipway/slipway/internal/resolve"
)

// Spoke is what a hub must know of the cluster. What does not exist yet is empty.
type Spoke struct {
	Server string
	// CA is in PEM.
	CA []byte
	// Role is the ARN of the role that Argo CD assumes. Without one it uses Token.
	Role, Token string
	// Facts are the cluster's, as wiring reads them.
	Facts resolve.Facts
	// Roles are the ARNs of the add-ons' roles, by component.
	Roles map[string]string
}

// ClusterSecret returns the Secret that registers the cluster in its hub. It has the labels and
// annotations of GitOps Bridge, so that ApplicationSets written for that find the cluster.
func (d *Delivery) ClusterSecret(s Spoke) Object {
	g := d.b.GitOps
	config := Object{"tlsClientConfig": present(Object{"caData": s.CA}), "bearerToken": s.Token}
	if s.Role != "" {
		config["awsAuthConfig"] = Object{"clusterName": d.b.Name, "roleARN": s.Role}
	}
	environment := cmp.Or(g.Hub.Environment, "dev")
	labels := Object{argoSecretType: "cluster", "cluster_name": labelValue(d.b.Name), "environment": environment, "kubernetes_version": s.Facts["version"]}
	annotations := Object{
		"cluster_name": d.b.Name, "environment": environment,
		"aws_region": s.Facts["region"], "aws_account_id": s.Facts["account"], "aws_vpc_id": s.Facts["vpcId"],
	}
	if d.b.Cluster.KubeContext == "" {
		labels["aws_cluster_name"], annotations["aws_cluster_name"] = labelValue(d.b.Name), d.b.Name
	}
	if r := g.Repository; r.URL != "" {
		maps.Copy(annotations, Object{"addons_repo_url": r.URL, "addons_repo_path": path.Clean(r.Path), "addons_repo_revision": cmp.Or(r.Revision, "HEAD")})
	}
	d.describeAddons(s, labels, annotations)
	labels, annotations = present(labels), present(annotations)
	for key, value := range g.Hub.Labels {
		labels[key] = value
	}
	for key, value := range g.Hub.Annotations {
		annotations[key] = value
	}
	secret := d.secret(objectName("cluster-"+d.b.Name), labels, map[string]string{"name": d.b.Name, "server": s.Server, "config": string(encode(present(config)))})
	maps.Copy(kube.Ensure(secret, "metadata", "annotations"), annotations)
	return secret
}

// IsClusterSecret reports whether an object registers a cluster in Argo CD.
func IsClusterSecret(object Object) bool {
	return kube.Text(object, "metadata", "labels", argoSecretType) == "cluster"
}

func (d *Delivery) describeAddons(s Spoke, labels, annotations Object) {
	for _, u := range d.result.Units {
		name := catalog.BridgeName(u.Addon)
		if u.Entry == nil && u.Chart == nil {
			continue
		}
		// GitOps Bridge's ApplicationSets install an add-on wherever enable_NAME is "true", and Slipway has installed this one.
		labels[labelValue("enable_"+name)] = "false"
		if u.Identity != nil && len(name) < 45 {
			annotations[name+"_namespace"] = cmp.Or(u.Identity.Namespace, u.Namespace)
			annotations[name+"_service_account"] = u.Identity.ServiceAccount
			annotations[name+"_iam_role_arn"] = s.Roles[u.Key]
		}
		if u.Addon == "karpenter" {
			annotations["karpenter_sqs_queue_name"] = s.Facts["karpenterQueue"]
			annotations["karpenter_node_iam_role_name"] = s.Facts["karpenterNodeRole"]
			annotations["karpenter_node_instance_profile_name"] = s.Facts["karpenterNodeRole"]
		}
	}
}

// SpokeAccess returns the service account that a hub without a role uses in this cluster. Its token's Secret is last.
func (d *Delivery) SpokeAccess() []Object {
	const name, namespace, rbac = "slipway-argocd-hub", "kube-system", "rbac.authorization.k8s.io"
	account := d.object(SetupStep(), "v1", "ServiceAccount", name, Object{})
	binding := d.object(SetupStep(), rbac+"/v1", "ClusterRoleBinding", name, Object{
		"roleRef":  Object{"apiGroup": rbac, "kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": []Object{{"kind": "ServiceAccount", "name": name, "namespace": namespace}},
	})
	token := d.object(SetupStep(), "v1", "Secret", name, Object{"type": "kubernetes.io/service-account-token"})
	annotate(token, "kubernetes.io/service-account.name", name)
	kube.Map(account, "metadata")["namespace"], kube.Map(token, "metadata")["namespace"] = namespace, namespace
	delete(kube.Map(binding, "metadata"), "namespace")
	return []Object{account, binding, token}
}

// teamProjects are the teams' projects as a hub needs them: named after the cluster, and aimed at it.
func (d *Delivery) teamProjects() []Object {
	if !resolve.HasHub(d.b.GitOps) {
		return nil
	}
	var projects []Object
	for _, team := range slices.Sorted(maps.Keys(d.b.Teams)) {
		project := resolve.TeamProject(d.name(team), d.b.Teams[team])
		if project == nil {
			continue
		}
		for _, destination := range kube.Items(project, "spec", "destinations") {
			delete(destination, "server")
			destination["name"] = d.b.Name
		}
		projects = append(projects, d.object(SetupStep(), argoAPI, "AppProject", d.name(team), project))
	}
	return projects
}

// projectOf returns the project that a workload names, under the name that it has in a hub.
func (d *Delivery) projectOf(name string) string {
	if resolve.TeamProject(name, d.b.Teams[name]) != nil {
		return d.name(name)
	}
	return cmp.Or(name, "default")
}
