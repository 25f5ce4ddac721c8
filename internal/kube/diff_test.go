package kube

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const secretKind = "apiVersion: v1\nkind: Secret\n"

type diffCase struct {
	name, from, to string
	// want has each difference as "field: from -> to", with the values in JSON and "; " between.
	want string
}

func checkDifferences(t *testing.T, compare func(from, to map[string]any) []Difference, cases []diffCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			from, to := parsed(t, tt.from), parsed(t, tt.to)
			var found []string
			for _, d := range compare(from, to) {
				found = append(found, fmt.Sprintf("%s: %s -> %s", d.Field, inJSON(t, d.From), inJSON(t, d.To)))
			}
			if got := strings.Join(found, "; "); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if !reflect.DeepEqual(from, parsed(t, tt.from)) || !reflect.DeepEqual(to, parsed(t, tt.to)) {
				t.Errorf("the objects were changed, to %v and %v", from, to)
			}
		})
	}
}

func inJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestWhatALiveObjectLacks(t *testing.T) {
	checkDifferences(t, Lacks, []diffCase{
		{"a default is no difference", `spec: {replicas: 1, revisionHistoryLimit: 10}`, `spec: {replicas: 1}`, ""},
		{"a default in a list's item is none", `ports: [{port: 80, protocol: TCP}]`, `ports: [{port: 80}]`, ""},
		{"another's label is none", `metadata: {labels: {app: a, team: b}}`, `metadata: {labels: {app: a}}`, ""},
		{"another value is lacking", `spec: {replicas: 1}`, `spec: {replicas: 2}`, "spec.replicas: 1 -> 2"},
		{"an item that only the server has takes a dry run", `env: [{name: A}, {name: B}]`, `env: [{name: A}]`,
			`env: [{"name":"A"},{"name":"B"}] -> [{"name":"A"}]`},
	})
}

func TestWhichEmptyValuesAreLacking(t *testing.T) {
	checkDifferences(t, Lacks, []diffCase{
		{"null asks for nothing", `spec: {}`, `spec: {affinity: null}`, ""},
		{"null leaves the default", `spec: {replicas: 1}`, `spec: {replicas: null}`, ""},
		{"the server drops an empty string", `spec: {}`, `spec: {priorityClassName: ""}`, ""},
		{"the server drops an empty list", `spec: {}`, `spec: {tolerations: []}`, ""},
		{"the server drops an empty map", `spec: {}`, `spec: {nodeSelector: {}}`, ""},
		{"false may differ from the default", `spec: {}`, `spec: {enableServiceLinks: false}`, "spec.enableServiceLinks: null -> false"},
		{"zero may differ from the default", `spec: {}`, `spec: {runAsUser: 0}`, "spec.runAsUser: null -> 0"},
		{"an empty string clears a value", `spec: {priorityClassName: a}`, `spec: {priorityClassName: ""}`, `spec.priorityClassName: "a" -> ""`},
		{"an empty list clears a list", `args: [a]`, `args: []`, `args: ["a"] -> []`},
		{"the server keeps an empty label", `metadata: {}`, `metadata: {labels: {a: ""}}`, `metadata.labels.a: null -> ""`},
		{"the server keeps an empty annotation", `metadata: {}`, `metadata: {annotations: {a: ""}}`, `metadata.annotations.a: null -> ""`},
		{"the server keeps an empty key of data", `{}`, `data: {a: ""}`, `data.a: null -> ""`},
		{"an empty key that is there is not lacking", `data: {a: ""}`, `data: {a: ""}`, ""},
	})
}

func TestStringDataIsComparedAsData(t *testing.T) {
	// In base64, "a" is YQ== and "b" is Yg==.
	checkDifferences(t, Lacks, []diffCase{
		{"the server stores it encoded", secretKind + `data: {k: YQ==}`, secretKind + `stringData: {k: a}`, ""},
		{"a change is one of data", secretKind + `data: {k: YQ==}`, secretKind + `stringData: {k: b}`, `data.k: "YQ==" -> "Yg=="`},
		{"it wins over the same key of data", secretKind + `data: {k: YQ==}`, secretKind + "data: {k: Yg==}\nstringData: {k: a}", ""},
		{"the other keys of data still count", secretKind + `data: {k: YQ==}`, secretKind + "data: {l: Yg==}\nstringData: {k: a}", `data.l: null -> "Yg=="`},
		{"another group's Secret keeps it", `{apiVersion: a.test/v1, kind: Secret, stringData: {k: a}}`, `{apiVersion: a.test/v1, kind: Secret, stringData: {k: a}}`, ""},
	})
}

func TestWhatAnObjectLoses(t *testing.T) {
	checkDifferences(t, Diff, []diffCase{
		{"a field", `spec: {a: 1, b: 2}`, `spec: {a: 1}`, "spec.b: 2 -> null"},
		{"each field of a map", `spec: {a: 1, b: 2}`, `{}`, "spec.a: 1 -> null; spec.b: 2 -> null"},
		{"the last label", `metadata: {labels: {a: b}}`, `metadata: {}`, `metadata.labels.a: "b" -> null`},
		{"an empty key", `data: {a: ""}`, `data: {}`, `data.a: "" -> null`},
		{"an empty map that the server stored", `volume: {emptyDir: {}}`, `volume: {}`, "volume.emptyDir: {} -> null"},
		{"only the named item that goes", `env: [{name: A}, {name: B}]`, `env: [{name: B}]`, `env[A].name: "A" -> null`},
		{"nothing when null becomes absent", `spec: {a: null}`, `spec: {}`, ""},
	})
}

// checkBoth is for the rules that Lacks and Diff share.
func checkBoth(t *testing.T, cases []diffCase) {
	t.Helper()
	t.Run("Lacks", func(t *testing.T) { checkDifferences(t, Lacks, cases) })
	t.Run("Diff", func(t *testing.T) { checkDifferences(t, Diff, cases) })
}

func TestQuantitiesAreComparedByAmount(t *testing.T) {
	requests := func(list string) string { return "spec: {resources: {requests: {" + list + "}}}" }
	checkBoth(t, []diffCase{
		{"a fraction is stored in thousandths", requests(`cpu: 500m`), requests(`cpu: 0.5`), ""},
		{"a number is stored as a string", requests(`cpu: "2"`), requests(`cpu: 2`), ""},
		{"the largest suffix is stored", requests(`memory: 1Gi`), requests(`memory: 1024Mi`), ""},
		{"an extended resource is a quantity", requests(`a.test/gpu: "1"`), requests(`a.test/gpu: 1`), ""},
		{"a quota is a quantity", `spec: {hard: {requests.cpu: "1"}}`, `spec: {hard: {requests.cpu: 1000m}}`, ""},
		{"a decimal suffix is not a binary one", requests(`memory: 1Gi`), requests(`memory: 1G`), `spec.resources.requests.memory: "1Gi" -> "1G"`},
		{"what is no quantity is not zero", requests(`cpu: "0"`), requests(`cpu: many`), `spec.resources.requests.cpu: "0" -> "many"`},
		{"text elsewhere is no quantity", `data: {size: 1Gi}`, `data: {size: 1024Mi}`, `data.size: "1Gi" -> "1024Mi"`},
		{"nor is a setting that is named like one", `data: {app.resources.version: "1.1"}`, `data: {app.resources.version: "1.10"}`, `data["app.resources.version"]: "1.1" -> "1.10"`},
		{"a port's name is not its number", `targetPort: 80`, `targetPort: "80"`, `targetPort: 80 -> "80"`},
	})
}

func TestHowListsAreMatched(t *testing.T) {
	checkBoth(t, []diffCase{
		{"named items go by name", `env: [{name: A, value: a}]`, `env: [{name: A, value: b}]`, `env[A].value: "a" -> "b"`},
		{"a new item does not shift the others", `env: [{name: B}]`, `env: [{name: A}, {name: B}]`, `env[A].name: null -> "A"`},
		{"a moved item is compared with itself", `env: [{name: A, value: a}, {name: B}]`, `env: [{name: B}, {name: A, value: b}]`, `env[A].value: "a" -> "b"`},
		{"order alone is a difference", `env: [{name: A}, {name: B}]`, `env: [{name: B}, {name: A}]`,
			`env: [{"name":"A"},{"name":"B"}] -> [{"name":"B"},{"name":"A"}]`},
		{"other items go by position", `args: [a, b]`, `args: [a, c]`, `args[1]: "b" -> "c"`},
		{"a repeated name is no key", `mounts: [{name: v, path: a}, {name: v, path: b}]`, `mounts: [{name: v, path: a}, {name: v, path: c}]`, `mounts[1].path: "b" -> "c"`},
		{"a longer list without names differs as a whole", `args: [a]`, `args: [a, b]`, `args: ["a"] -> ["a","b"]`},
	})
}

func TestHowFieldsAreNamed(t *testing.T) {
	checkBoth(t, []diffCase{
		{"fields come in order", `{}`, `{c: 3, a: {z: 1}, b: 2}`, "a.z: null -> 1; b: null -> 2; c: null -> 3"},
		{"a key with a dot is quoted", `data: {tls.crt: a}`, `data: {tls.crt: b}`, `data["tls.crt"]: "a" -> "b"`},
		{"a key with a slash is quoted", `{}`, `metadata: {labels: {a/b: c}}`, `metadata.labels["a/b"]: null -> "c"`},
		{"a change of type is one difference", `a: {b: 1}`, `a: [1]`, `a: {"b":1} -> [1]`},
	})
}

func TestWhatTheServerKeepsIsNotCompared(t *testing.T) {
	checkBoth(t, []diffCase{
		{"status is the controller's", `status: {replicas: 1}`, `status: {replicas: 2}`, ""},
		{"every version is the same object", `apiVersion: autoscaling/v1`, `apiVersion: autoscaling/v2`, ""},
		{"identity is the server's", `metadata: {uid: a, creationTimestamp: a}`, `metadata: {uid: b, creationTimestamp: b}`, ""},
		{"counters are the server's", `metadata: {resourceVersion: "1", generation: 1}`, `metadata: {resourceVersion: "2", generation: 2}`, ""},
		{"managers are the server's", `metadata: {managedFields: [{manager: a}]}`, `metadata: {managedFields: [{manager: b}]}`, ""},
		{"annotations count", `{}`, `metadata: {annotations: {a: b}}`, `metadata.annotations.a: null -> "b"`},
		{"finalizers count", `{}`, `metadata: {finalizers: [a]}`, `metadata.finalizers: null -> ["a"]`},
		{"owners count", `{}`, `metadata: {ownerReferences: [{uid: a}]}`, `metadata.ownerReferences: null -> [{"uid":"a"}]`},
		{"a status further down counts", `spec: {status: a}`, `spec: {status: b}`, `spec.status: "a" -> "b"`},
	})
}

func TestAsStoredLeavesItsArgument(t *testing.T) {
	secret := func() map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"a": "YQ==", "b": "YQ=="}, "stringData": map[string]any{"b": "b"}}
	}
	given := secret()
	want := map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"a": "YQ==", "b": "Yg=="}}
	if got := AsStored(given); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(given, secret()) {
		t.Errorf("got %v, and the argument is %v", got, given)
	}
}
