package differential_test

import (
	"slices"
	"strings"
)

const (
	changesRole = "An object that becomes a hook, or stops being one"
	looseCRDs   = "CRDs in `crds/`"
)

func installed() step { return step{name: "install", action: up(`{version: 1}`)} }

// unlike returns a short life for each difference that is meant.
func unlike() []scenario {
	const job = `hook: {metadata: {name: hook-job, annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed}}}`
	const failing = `hook: {image: sandbox.invalid/crash, metadata: {name: hook-job, annotations: {helm.sh/hook: post-upgrade}}}`
	keptHook := object("hook-kept", "helm.sh/resource-policy: keep, helm.sh/hook: 'pre-install,pre-upgrade'")
	newCRD := allow(looseCRDs, `live \w+/pools.data.example.com (metadata generation: 1 \| 2|spec names shortNames: absent \| \["pl"\])`)
	return []scenario{
		{"unchanged", "extras", []step{
			installed(),
			{name: "the same again", action: up(`{version: 1}`), differences: allow("An unchanged release",
				`revision 1 status: superseded \| deployed`, `revision 2: present \| absent`, `writes: configmaps \| nothing`,
			)},
		}},
		// Helm applies the two copies of a first install at once, so only its upgrade has a sure result.
		{"twice", "extras", []step{
			installed(),
			{name: "upgrade", action: up(`{twice: true}`), differences: allow("An object rendered twice", `revision 2 objects: settings settings \| settings`)},
		}},
		{"nulls", "rendering", []step{
			{name: "install", action: up(`{table: {empty: null}, blank: null}`), differences: allow("A `null` over a lower value",
				`live configmaps/seen data values: .*empty\\":null.* \| .*table\\":\{\\"goes.*`, `revision 1 values (blank|table empty): null \| absent`,
			)},
		}},
		{"breaks", "extras", []step{
			{name: "install", action: up(`{breaks: true}`), differences: allow("Line breaks at a document's end",
				`live configmaps/breaks data text: x(\\n){4} \| x(\\n){3}`,
			)},
		}},
		{"dropped", "extras", []step{
			{name: "install", action: up(`{secret: {old: a, stays: b}}`)},
			{name: "upgrade", action: up(`{secret: {stays: b}}`), differences: allow("A key dropped from a Secret's `stringData`",
				`live secrets/login data old: YQ== \| absent`,
			)},
		}},
		{"to-hook", "extras", []step{
			{name: "install", action: up(object("hook-moves", ""))},
			{name: "upgrade", action: up(object("hook-moves", "helm.sh/hook: pre-upgrade")), differences: allow(changesRole,
				`live secrets/hook-moves: absent \| present`, `writes: -hook-moves \| nothing`,
			)},
		}},
		{"kept-hook", "extras", []step{
			{name: "install", action: up(keptHook)},
			{name: "upgrade", action: up("version: 2\n" + keptHook), differences: allow("A hook that holds data", `writes: -hook-kept \| nothing`)},
		}},
		{"half-upgraded", "extras", []step{
			{name: "install", action: up("old: true\n" + object("hook-old", "helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: hook-succeeded"))},
			{name: "failed upgrade", action: plainUp(`{` + strings.Replace(failing, "post-", "pre-", 1) + `}`), fails: true},
			{name: "uninstall", action: down, differences: slices.Concat(
				allow("Removal after a failed upgrade", `live configmaps/old: present \| absent`, `writes: -configmaps \| hook-old -configmaps -hook-job -hook-old`),
				allow("Hook objects", `live jobs/hook-job: present \| absent`),
			)},
		}},
		{"left", "extras", []step{
			{name: "install", action: up(`{` + job + `}`)},
			{name: "upgrade", action: up(`{version: 2, ` + job + `}`), differences: allow("A hook Job or Pod that is still there", `writes: nothing \| -hook-job`)},
		}},
		{"retry", "hooks", []step{
			{name: "failed install", action: up(`{fail: [ten]}`), fails: true},
			{name: "retry", action: up(`{}`), differences: allow("After a failed first install",
				`live secrets/hook-no-weight data upgrade: dHJ1ZQ== \| ZmFsc2U=`,
				`revision 1 status: superseded \| failed`,
				`revision 2 description: Upgrade complete \| Install complete`,
				`revision 2 hooks hook-(pre|post)-(install lastRun: never \| Succeeded|upgrade lastRun: Succeeded \| never)`,
				`writes: hook-pre-upgrade .* -hook-post-upgrade \| hook-pre-install .* -hook-post-install`,
			)},
		}},
		{"pruned", "extras", []step{
			{name: "install", action: up(`{old: true}`)},
			{name: "failed upgrade", action: up(`{` + failing + `}`), fails: true, differences: allow("A failure after old objects are deleted",
				`live configmaps/old: present \| absent`, `revision 1 status: superseded \| deployed`, `revision 3: present \| absent`, `writes: configmaps \| nothing`,
			)},
		}},
		{"data", "data", []step{
			{name: "install", action: plainUp(`{}`)},
			{name: "edit", action: editChart("crds/pools.yaml", "singular: pool", "singular: pool, shortNames: [pl]")},
			{name: "upgrade", action: plainUp(`{pond: true}`), differences: slices.Concat(newCRD, allow(looseCRDs, `writes: nothing \| customresourcedefinitions`))},
			{name: "uninstall", action: down, differences: slices.Concat(newCRD, allow("Data",
				`live (customresourcedefinitions/ponds.own.example.com|persistentvolumeclaims/data): absent \| present`,
				// The deletion of its CRD may take the Pond before Helm gets to it.
				`writes: -customresourcedefinitions -persistentvolumeclaims \| [^-]*( -ponds)?`,
			))},
		}},
	}
}

// refusedByHelm returns the lives whose last step works only under Slipway.
func refusedByHelm() []scenario {
	// Once Helm has failed, its history and its writes tell nothing more. What Slipway leaves in the cluster still does.
	works := func(row string, live ...string) []difference {
		return allow(row, append(live, `failed: true \| false`, `revision .*`, `writes: .*`)...)
	}
	const generated = `hook: {metadata: {generateName: hook-generated-, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}}`
	return []scenario{
		{"conflict", "extras", []step{
			installed(),
			{name: "edit by hand", action: editConfigMap("settings", `{"data": {"fixed": "edited"}}`)},
			{name: "upgrade", action: plainUp(`{version: 2}`), differences: works("A field that someone else changed",
				`live configmaps/settings data fixed: edited \| chart`, `live configmaps/settings data version: 1 \| 2`,
			)},
		}},
		{"pending", "extras", []step{
			installed(),
			{name: "upgrade", action: up(`{version: 2}`)},
			{name: "kill", action: interrupt},
			{name: "upgrade again", action: up(`{version: 3}`), differences: works("An interrupted run", `live configmaps/settings data version: 2 \| 3`)},
		}},
		{"namespace", "extras", []step{
			{name: "install", action: up(`{elsewhere: true}`), differences: works("Namespaces", `live (namespaces/elsewhere|configmaps/elsewhere/away): absent \| present`)},
		}},
		{"schema", "extras", []step{
			{name: "edit", action: editChart("values.schema.json", `"type": "number"`, `"$ref": "https://schemas.invalid/number.json"`)},
			{name: "install", action: up(`{version: 1}`), differences: works("A schema that refers to a URL", `live configmaps/settings: absent \| present`)},
		}},
		{"generated", "extras", []step{
			{name: "install", action: up(`{` + generated + `}`), differences: works("A hook with `generateName`", `live configmaps/settings: absent \| present`)},
		}},
		{"from-hook", "extras", []step{
			{name: "install", action: up(object("hook-moves", "helm.sh/hook: pre-install"))},
			{name: "upgrade", action: up(object("hook-moves", "")), differences: works(changesRole,
				`live secrets/hook-moves metadata annotations helm.sh/hook: pre-install \| absent`,
				`live secrets/hook-moves metadata \w+ (meta.helm.sh/release-\w+|app.kubernetes.io/managed-by): absent \| \S+`,
			)},
		}},
		{"never-worked", "hooks", []step{
			{name: "failed install", action: up(`{fail: [ten, leaving]}`), fails: true},
			{name: "uninstall", action: down, differences: works("Delete hooks of a release that never worked", `live \w+/hook-(leaving|no-weight|weighs-least): present \| absent`)},
		}},
		{"recreate", "extras", []step{
			{name: "install", action: up(`{deployment: {image: one}}`)},
			{name: "upgrade", action: plainUp(`{deployment: {image: one, strategy: Recreate}}`), differences: works("A change to `strategy: Recreate`",
				`live deployments/web spec strategy (type: RollingUpdate \| Recreate|rollingUpdate: present \| absent)`,
			)},
		}},
		{"repeated", "extras", []step{
			{name: "install", action: up(`{deployment: {image: one, env: [{name: A, value: first}, {name: A, value: last}]}}`), differences: works("A repeated `env` name",
				`live deployments/web: absent \| present`,
			)},
		}},
	}
}
