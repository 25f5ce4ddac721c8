package differential_test

import (
	"fmt"
	"slices"
)

// everywhere returns the differences that any step may show.
func everywhere() []difference {
	return allow("Marks", `live \S+ metadata (labels slipway\.dev/owner|annotations slipway\.dev/digest): absent \| \S+`)
}

func allow(row string, patterns ...string) []difference {
	var differences []difference
	for _, pattern := range patterns {
		differences = append(differences, difference{row, pattern})
	}
	return differences
}

func scenarios() []scenario { return slices.Concat(alike(), unlike(), refusedByHelm()) }

// alike returns the ordinary lives of charts.
func alike() []scenario {
	const changed = `image: "app:2", renamed: second, settings: {new: "2"}`
	return []scenario{
		{"kinds", "kinds", []step{
			{name: "install", action: up(`{user: admin}`)},
			{name: "upgrade", action: up(`{` + changed + `}`)},
			{name: "failed upgrade", action: up(`{` + changed + `, user: other, broken: true}`), fails: true},
			{name: "helm rollback", action: helmRollback(1)},
			{name: "uninstall", action: down, differences: allow("Marks", `writes: nothing \| configmaps`)},
		}},
		{"hooks", "hooks", []step{
			{name: "install", action: up(`{version: 1, job: true}`)},
			{name: "upgrade", action: up(`{version: 2}`)},
			{name: "failed pre-upgrade hook", action: up(`{version: 3, job: true, fail: [ten]}`), fails: true},
			{name: "failed post-upgrade hook", action: up(`{version: 4, fail: [after]}`), fails: true},
			{name: "helm rollback", action: helmRollback(1)},
			{name: "uninstall", action: down, differences: allow("Hook objects",
				`live \w+/hook-(after|no-weight|weighs-least): present \| absent`,
				`writes: -hook-post-delete \| -hook-after -hook-no-weight -hook-post-delete -hook-weighs-least`,
			)},
		}},
		{"plain", "hooks", []step{
			{name: "install", action: plainUp(`{version: 1}`)},
			{name: "failed upgrade", action: plainUp(`{version: 2, fail: [after]}`), fails: true},
			{name: "corrected upgrade", action: plainUp(`{version: 3}`)},
			{name: "helm uninstall", action: helmUninstall},
		}},
		{"rendering", "rendering", []step{
			{name: "install", action: up(`{table: {goes: null, added: null}, nothing: null, c++: [1], big: 12345678, first: {size: null}}`)},
			{name: "upgrade", action: up(`{second: {enabled: true}, global: {zone: b}}`)},
			{name: "uninstall", action: down},
		}},
		{"versions", "extras", []step{
			{name: "install", action: plainUp(scaler("v1", "targetCPUUtilizationPercentage: 50"))},
			{name: "another API version", action: plainUp(scaler("v2", "minReplicas: 2"))},
		}},
		{"keep", "extras", []step{
			{name: "install", action: up(object("kept", "helm.sh/resource-policy: keep"))},
			{name: "drop", action: up(`{}`), differences: allow("Marks", `writes: nothing \| secrets`)},
			{name: "return", action: up(object("kept", ""))},
			{name: "uninstall", action: down},
		}},
		{"long", "extras", upgrades(11)},
		{"paused", "extras", []step{
			{name: "install", action: up(`{deployment: {image: one}}`)},
			{name: "upgrade", action: up(`{deployment: {image: two, paused: true}}`)},
			{name: "values that the schema refuses", action: up(`{version: text}`), fails: true},
		}},
	}
}

func scaler(version, field string) string {
	return fmt.Sprintf(`objects: [{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, %s}}]`, version, field)
}

func upgrades(count int) []step {
	var steps []step
	for i := range count {
		steps = append(steps, step{name: fmt.Sprint("revision ", i+1), action: plainUp(fmt.Sprintf(`{version: %d}`, i))})
	}
	return steps
}

// object returns values for one more Secret.
func object(name, annotations string) string {
	return fmt.Sprintf(`objects: [{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {%s}}}]`, name, annotations)
}
