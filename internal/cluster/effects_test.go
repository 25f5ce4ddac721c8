package cluster

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/kube"
)

func decode(t *testing.T, kind, fields string) map[string]any {
	t.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	var object map[string]any
	if err := yaml.Unmarshal([]byte("{apiVersion: "+apiVersion+", kind: "+kind+", metadata: {namespace: a, name: b}, "+fields+"}"), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestEffects(t *testing.T) {
	const (
		deployment, set, daemons = "apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet"
		binding, role            = "rbac.authorization.k8s.io/v1 RoleBinding", "rbac.authorization.k8s.io/v1 Role"
		pool, class              = "karpenter.sh/v1 NodePool", "karpenter.k8s.aws/v1 EC2NodeClass"
		old, fresh               = "template: {spec: {image: a}}", "template: {spec: {image: b}}"
		editors                  = "roleRef: {name: edit}, subjects: [{kind: Group, name: shop}, {kind: ServiceAccount, name: own}]"
	)
	for _, c := range []struct{ kind, live, want, effects string }{
		{deployment, "spec: {replicas: 3, " + old + "}", "spec: {replicas: 3, " + fresh + "}", "restarts Deployment a/b (3 pods)"},
		{deployment, "spec: {replicas: 3, minReadySeconds: 1}", "spec: {replicas: 3}", ""},
		{deployment, "spec: {replicas: 0, " + old + "}", "spec: {replicas: 0, " + fresh + "}", ""},
		{deployment, "spec: {replicas: 3, " + old + "}", "spec: {replicas: 1, " + fresh + "}", "scales Deployment a/b from 3 to 1 pod; restarts Deployment a/b (1 pod)"},
		{deployment, "spec: {replicas: 3}", "spec: {replicas: 0}", "stops Deployment a/b (3 pods)"},
		{deployment, "spec: {replicas: 3}", "spec: {}", "scales Deployment a/b from 3 to 1 pod"},
		{deployment, "spec: {replicas: 2, " + old + "}", "spec: {replicas: 2, strategy: {type: Recreate}, " + fresh + "}", "restarts Deployment a/b (2 pods, with none running in between)"},
		{deployment, "spec: {replicas: 2, paused: true, " + old + "}", "spec: {replicas: 2, paused: true, " + fresh + "}", "the pods of Deployment a/b keep running as they are while it is paused"},
		{deployment, "spec: {replicas: 2, paused: true}, status: {replicas: 2}", "spec: {replicas: 2}", "restarts Deployment a/b (2 pods)"},
		{deployment, "", "spec: {replicas: 2}", ""},
		{deployment, "spec: {replicas: 2}", "", "stops Deployment a/b (2 pods)"},
		{set, "spec: {replicas: 3, " + old + "}", "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}, " + fresh + "}", "restarts StatefulSet a/b (1 pod)"},
		{set, "spec: {replicas: 3, " + old + "}", "spec: {replicas: 3, updateStrategy: {type: OnDelete}, " + fresh + "}", "the pods of StatefulSet a/b keep running as they are until someone deletes them"},
		{set, "spec: {replicas: 1}, status: {replicas: 1}", "spec: {replicas: 1}", "restarts StatefulSet a/b (1 pod)"},
		{daemons, "spec: {" + old + "}, status: {desiredNumberScheduled: 4}", "spec: {" + fresh + "}", "restarts DaemonSet a/b (4 pods)"},
		{"v1 ConfigMap", "data: {a: b}", "data: {a: c}", ""},
		{"v1 Service", "spec: {type: LoadBalancer}", "spec: {type: ClusterIP}", "deletes the load balancer of Service a/b and gives up its address, which cannot be undone"},
		{"v1 Service", "spec: {type: ClusterIP}", "", ""},
		{"v1 PersistentVolumeClaim", "spec: {resources: {requests: {storage: 1Gi}}}", "spec: {resources: {requests: {storage: 2Gi}}}", "resizes PersistentVolumeClaim a/b, which cannot be undone"},
		{binding, "", editors, "Group shop gains the role edit in the namespace a"},
		{binding, editors, "", "Group shop loses the role edit in the namespace a"},
		{binding, editors, "roleRef: {name: edit}, subjects: [{kind: Group, name: shop}]", "ServiceAccount own loses the role edit in the namespace a"},
		{role, `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`, `rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]`,
			"the holders of Role a/b gain access: get secrets; the holders of Role a/b lose access: get pods"},
		{pool, "spec: {limits: {cpu: 1}}", "spec: {limits: {cpu: 2}}", ""},
		{pool, "spec: {template: {spec: {requirements: [a]}}}", "spec: {template: {spec: {requirements: [b]}}}", "replaces up to 5 nodes of NodePool a/b: those that no longer match it"},
		{class, "spec: {tags: {a: b}}", "spec: {tags: {a: c}}", "replaces 5 nodes of EC2NodeClass a/b, as Karpenter's disruption budgets allow"},
		{"v1 ResourceQuota", "spec: {hard: {cpu: '20', pods: '9'}}, status: {used: {cpu: 200m, pods: '2'}}", "spec: {hard: {cpu: 50m, pods: 2}}",
			"the namespace a uses 200m of cpu and may have 50m, so what ends there is not replaced"},
		{"v1 ResourceQuota", "spec: {hard: {pods: '1'}}, status: {used: {pods: '3'}}", "spec: {hard: {pods: '2'}}", ""},
		{pool, "spec: {}", "", "removes 5 nodes of NodePool a/b"},
	} {
		live, want := decode(t, c.kind, c.live), decode(t, c.kind, c.want)
		edit := Edit{Object: &chart.Object{Ref: kube.RefOf(want), Data: want}, Live: live, Differences: kube.Diff(live, want), Nodes: 5}
		if c.live == "" {
			edit.Live = nil
		}
		effects := effectsOf(edit)
		if c.want == "" {
			effects = Going{live, 5}.effects()
		}
		if got := strings.Join(effects, "; "); got != c.effects {
			t.Errorf("%s from {%s} to {%s}:\n got %q\nwant %q", c.kind, c.live, c.want, got, c.effects)
		}
	}
}

func TestPodSecurityEffects(t *testing.T) {
	namespace := func(level string) map[string]any {
		labels := map[string]any{"team": "shop"}
		if level != "" {
			labels["pod-security.kubernetes.io/enforce"] = level
		}
		return map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": "shop", "labels": labels}}
	}
	for _, c := range []struct{ from, to, effect string }{
		{"baseline", "restricted", "the namespace shop refuses pods below the Pod Security level restricted: any that run now are not replaced when they end"},
		{"baseline", "", "the namespace shop admits privileged pods, where it demanded baseline ones"},
		{"", "privileged", ""},
	} {
		live, want := namespace(c.from), namespace(c.to)
		edit := Edit{Object: &chart.Object{Ref: kube.RefOf(want), Data: want}, Live: live, Differences: kube.Diff(live, want)}
		if got := strings.Join(effectsOf(edit), "; "); got != c.effect {
			t.Errorf("from %q to %q: got %q, want %q", c.from, c.to, got, c.effect)
		}
	}
}

func TestUpgradeEffects(t *testing.T) {
	const replaced = "replaces 2 nodes of NodePool main, as Karpenter's disruption budgets allow"
	for _, c := range []struct{ kind, terms, effect string }{
		{"EC2NodeClass", "alias: al2023@v20260101", replaced},
		{"NodeClass", "", replaced},
		{"EC2NodeClass", "id: ami-1", "leaves 2 nodes of NodePool main at the old version, until its node class selects another image"},
	} {
		pool := Pool{
			Ref: kube.Ref{Kind: "NodePool", Name: "main"}, Kubelets: []string{"v1.35.0", "v1.35.1"}, classRef: map[string]any{"kind": c.kind},
			Class: decode(t, "v1 "+c.kind, "spec: {amiSelectorTerms: [{"+c.terms+"}]}"),
		}
		if got := strings.Join(pool.UpgradeEffects(), "; "); got != c.effect {
			t.Errorf("%s {%s}: got %q, want %q", c.kind, c.terms, got, c.effect)
		}
	}
}

func TestEveryDifferenceIsShownWhole(t *testing.T) {
	long := strings.Repeat("line\n", 5000)
	differences := []kube.Difference{{Field: "data.long", From: long + "a", To: long + "b"}, {Field: "spec.port", From: int64(80), To: "80"}}
	for range 100 {
		differences = append(differences, kube.Difference{Field: "data.more", To: "x"})
	}
	changes := Changed(kube.Core("ConfigMap", "a", "b"), differences)
	if len(changes) != len(differences) || changes[0].To != long+"b" || changes[1].From != "80" || changes[1].To != `"80"` {
		t.Errorf("got %d changes, the second %+v", len(changes), changes[1])
	}
}
