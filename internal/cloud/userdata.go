package cloud

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
)

// userData returns what a group's nodes run at boot. EKS adds its own bootstrap settings to a managed group
// with one of its images. For any other, they are written here.
func userData(g group, b *blueprint.Blueprint, f Facts) string {
	own := g.SelfManaged || g.AMI != ""
	switch {
	case g.windows() && g.UserData != "" && !strings.Contains(g.UserData, "<powershell>"):
		return "<powershell>\n" + g.UserData + "\n</powershell>\n"
	case g.windows() || g.bottlerocket() && !own:
		return g.UserData
	case g.bottlerocket():
		// The user's text goes first, or its keys outside any table would fall into our last one.
		return strings.TrimPrefix(g.UserData+"\n", "\n") + bottlerocketSettings(g, b, f)
	}
	var parts []string
	if own {
		parts = append(parts, nodeConfig(g, b, f))
	}
	if g.UserData != "" {
		parts = append(parts, g.UserData)
	}
	return multipart(parts)
}

// bootLabels are those that the kubelet registers with. EKS sets a managed group's once the node has joined.
func (g group) bootLabels() tags {
	if g.SelfManaged {
		return g.Labels
	}
	return nil
}

func usesPrefixes(c blueprint.Cluster) bool {
	return c.Network.PrefixDelegation || c.Network.IPFamily == "ipv6"
}

// prefixPods is the limit that EKS would give the group's nodes. Left to itself, a node counts its interfaces' addresses.
func (g group) prefixPods() int {
	return slices.Min(mapSlice(g.InstanceTypes, func(name string) int { return instanceOf(name).podLimit(true) }))
}

// nodeConfig is in JSON, which is YAML too, so that no value needs quoting by hand.
func nodeConfig(g group, b *blueprint.Blueprint, f Facts) string {
	var config struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Spec       struct {
			Cluster map[string]string `json:"cluster"`
			Kubelet struct {
				Config map[string]int `json:"config,omitempty"`
				Flags  []string       `json:"flags,omitempty"`
			} `json:"kubelet,omitzero"`
		} `json:"spec"`
	}
	config.APIVersion, config.Kind = "node.eks.aws/v1alpha1", "NodeConfig"
	config.Spec.Cluster = map[string]string{
		"name": b.Name, "apiServerEndpoint": f.Server, "certificateAuthority": base64.StdEncoding.EncodeToString(f.CA), "cidr": f.ServiceCIDR,
	}
	labels := mapSlice(g.bootLabels().keys(), func(key string) string { return key + "=" + g.Labels[key] })
	taints := mapSlice(g.Taints, func(t blueprint.Taint) string { return t.Key + "=" + t.Value + ":" + t.Effect })
	kubelet := &config.Spec.Kubelet
	if len(labels) > 0 {
		kubelet.Flags = append(kubelet.Flags, "--node-labels="+strings.Join(labels, ","))
	}
	if len(taints) > 0 {
		kubelet.Flags = append(kubelet.Flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	if usesPrefixes(b.Cluster) {
		kubelet.Config = map[string]int{"maxPods": g.prefixPods()}
	}
	return compactJSON(config)
}

// bottlerocketSettings relies on a JSON string or list of strings being valid TOML.
func bottlerocketSettings(g group, b *blueprint.Blueprint, f Facts) string {
	var out strings.Builder
	fmt.Fprintf(&out, "[settings.kubernetes]\ncluster-name = %s\napi-server = %s\ncluster-certificate = %s\n",
		compactJSON(b.Name), compactJSON(f.Server), compactJSON(f.CA))
	if usesPrefixes(b.Cluster) {
		fmt.Fprintf(&out, "max-pods = %d\n", g.prefixPods())
	}
	if len(g.bootLabels()) > 0 {
		out.WriteString("[settings.kubernetes.node-labels]\n")
	}
	for _, key := range g.bootLabels().keys() {
		fmt.Fprintf(&out, "%s = %s\n", compactJSON(key), compactJSON(g.Labels[key]))
	}
	if len(g.Taints) > 0 {
		out.WriteString("[settings.kubernetes.node-taints]\n")
	}
	effects := map[string][]string{}
	for _, t := range g.Taints {
		effects[t.Key] = append(effects[t.Key], t.Value+":"+t.Effect)
	}
	for _, key := range slices.Sorted(maps.Keys(effects)) {
		fmt.Fprintf(&out, "%s = %s\n", compactJSON(key), compactJSON(effects[key]))
	}
	return out.String()
}

func isMultipart(text string) bool {
	return strings.HasPrefix(text, "MIME-Version:") || strings.HasPrefix(text, "Content-Type: multipart/")
}

// multipart wraps parts as Amazon Linux expects. The boundary is their digest, so none of them can hold it.
func multipart(parts []string) string {
	if len(parts) == 0 || len(parts) == 1 && isMultipart(parts[0]) {
		return strings.Join(parts, "")
	}
	boundary := digest(32, parts...)
	var out strings.Builder
	fmt.Fprintf(&out, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	for _, part := range parts {
		contentType := "text/x-shellscript"
		if strings.HasPrefix(part, "#cloud-config") {
			contentType = "text/cloud-config"
		} else if !strings.HasPrefix(part, "#!") && strings.Contains(part, "node.eks.aws/") {
			contentType = "application/node.eks.aws"
		}
		fmt.Fprintf(&out, "--%s\nContent-Type: %s\n\n%s\n", boundary, contentType, part)
	}
	return out.String() + "--" + boundary + "--\n"
}
