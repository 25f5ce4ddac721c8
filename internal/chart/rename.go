package chart

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/internal/kube"
)

// namingFields returns the ends of the paths at which built-in objects name one of a kind.
func namingFields(kind string) []string {
	switch kind {
	case "ConfigMap":
		return []string{"configMap.name", "configMapRef.name", "configMapKeyRef.name", "resourceNames", "fastcgi-params-configmap"}
	case "Secret":
		return []string{
			"secretName", "secret.name", "secretRef.name", "secretKeyRef.name", "imagePullSecrets.name", "resourceNames",
			"parameters.secretRef", "adminSecretName", "userSecretName", "auth-secret", "auth-tls-secret",
		}
	case "Service":
		return []string{"serviceName", "service.name"}
	case "ServiceAccount":
		return []string{"serviceAccountName", "subjects.name"}
	case "Role", "ClusterRole":
		return []string{"roleRef.name"}
	case "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController":
		return []string{"scaleTargetRef.name"}
	case "PersistentVolumeClaim":
		return []string{"claimName"}
	case "PersistentVolume":
		return []string{"volumeName", "resourceNames"}
	case "StorageClass":
		return []string{"storageClassName"}
	case "PriorityClass":
		return []string{"priorityClassName"}
	case "IngressClass":
		return []string{"ingressClassName"}
	case "ValidatingAdmissionPolicy":
		return []string{"policyName"}
	}
	return nil
}

// rename is an object's change of name or namespace. Kustomize follows one only in a whole build, whose package
// imports Go's plugin loader, and that makes a program that is built with cgo two fifths larger.
type rename struct{ from, to kube.Ref }

// follow changes the references in one value of an object that is in a namespace. It reports whether there were any.
func (r rename) follow(value any, path, namespace string) bool {
	changed := false
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			changed = r.follow(item, path, namespace) || changed
		}
	case map[string]any:
		for key, item := range value {
			changed = r.followField(value, key, path+"."+key, namespace) || r.follow(item, path+"."+key, namespace) || changed
		}
	}
	return changed
}

func (r rename) followField(holder map[string]any, key, path, namespace string) bool {
	names := func(end string) bool { return strings.HasSuffix(path, "."+end) || strings.HasSuffix(path, "/"+end) }
	if !slices.ContainsFunc(namingFields(r.from.Kind), names) || !r.isMeantBy(holder, namespace) {
		return false
	}
	if list, isList := holder[key].([]any); isList {
		i := slices.Index(list, any(r.from.Name))
		if i >= 0 {
			list[i] = r.to.Name
		}
		return i >= 0
	}
	if holder[key] != r.from.Name {
		return false
	}
	holder[key] = r.to.Name
	if holder["namespace"] != nil && r.to.Namespace != "" {
		holder["namespace"] = r.to.Namespace
	}
	return true
}

// isMeantBy reports whether the fields beside a name allow it to be the renamed object's.
func (r rename) isMeantBy(holder map[string]any, namespace string) bool {
	resources := kube.Texts(holder, "resources")
	return cmp.Or(kube.Text(holder, "kind"), r.from.Kind) == r.from.Kind &&
		(len(resources) == 0 || slices.Contains(resources, strings.ToLower(r.from.Kind)+"s")) &&
		(r.from.Namespace == "" || cmp.Or(kube.Text(holder, "namespace"), namespace, r.from.Namespace) == r.from.Namespace)
}
