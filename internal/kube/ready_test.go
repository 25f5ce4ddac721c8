package kube

import (
	"strings"
	"testing"
)

const (
	deploymentKind  = "apiVersion: apps/v1\nkind: Deployment\n"
	statefulSetKind = "apiVersion: apps/v1\nkind: StatefulSet\n"
	daemonSetKind   = "apiVersion: apps/v1\nkind: DaemonSet\n"
	jobKind         = "apiVersion: batch/v1\nkind: Job\n"
	podKind         = "apiVersion: v1\nkind: Pod\n"
	claimKind       = "apiVersion: v1\nkind: PersistentVolumeClaim\n"
	serviceKind     = "apiVersion: v1\nkind: Service\n"
	crdKind         = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
	apiServiceKind  = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\n"
	customKind      = "apiVersion: a.test/v1\nkind: Widget\n"

	beingDeleted = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}\n"
)

type healthCase struct {
	name, object string
	want         Health
}

func isReady() Health                { return Health{Ready: true} }
func isWaiting(reason string) Health { return Health{Reason: reason} }
func isFailed(reason string) Health  { return Health{Failed: true, Reason: reason} }

// checkHealth takes a wanted reason as a part of the real one, since many are in the words of kstatus.
func checkHealth(t *testing.T, judge func(map[string]any) Health, head string, cases []healthCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			got := judge(parsed(t, head+tt.object))
			if got.Ready != tt.want.Ready || got.Failed != tt.want.Failed || !strings.Contains(got.Reason, tt.want.Reason) {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
			if got.Ready != (got.Reason == "") {
				t.Errorf("got %+v, want a reason exactly when it is not ready", got)
			}
		})
	}
}

func TestHealthOfADeployment(t *testing.T) {
	const (
		two       = "spec: {replicas: 2, progressDeadlineSeconds: 600}\n"
		available = `conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`
		rolledOut = "status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, " + available + "}"
	)
	checkHealth(t, HealthOf, deploymentKind, []healthCase{
		{"all replicas are updated and available", two + rolledOut, isReady()},
		{"the status of an earlier spec does not count", "metadata: {generation: 2}\n" + two + rolledOut, isWaiting("generation")},
		{"a new one has no pods yet", two, isWaiting("0/2")},
		{"every replica must be updated", two + "status: {replicas: 2, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2, " + available + "}", isWaiting("1/2")},
		{"every replica must be available", two + "status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 1, " + available + "}", isWaiting("1/2")},
		{"old replicas must be gone", two + "status: {replicas: 3, updatedReplicas: 2, readyReplicas: 3, availableReplicas: 3, " + available + "}", isWaiting("termination")},
		{"no replicas need no pods", "spec: {replicas: 0}\nstatus: {" + available + "}", isReady()},
		{"a missed deadline is a failure", two + `status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`, isFailed("deadline")},
		{"a paused one is not waited for", "spec: {replicas: 2, paused: true}", isReady()},
		{"a paused one that is being deleted is not ready", beingDeleted + "spec: {paused: true}", isWaiting("deletion")},
	})
}

func TestHealthOfAStatefulSet(t *testing.T) {
	const (
		two         = "spec: {replicas: 2}\n"
		partitioned = "spec: {replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}}\n"
		updating    = "currentRevision: a, updateRevision: b}"
	)
	checkHealth(t, HealthOf, statefulSetKind, []healthCase{
		{"all replicas are ready at one revision", two + "status: {replicas: 2, readyReplicas: 2, currentReplicas: 2, currentRevision: a, updateRevision: a}", isReady()},
		{"every replica must be ready", two + "status: {replicas: 2, readyReplicas: 1, currentReplicas: 2}", isWaiting("1/2")},
		{"an update must reach the pods", two + "status: {replicas: 2, readyReplicas: 2, currentReplicas: 2, " + updating, isWaiting("revision")},
		{"pods below the partition stay old", partitioned + "status: {replicas: 3, readyReplicas: 3, updatedReplicas: 1, " + updating, isReady()},
		{"pods from the partition up are updated", partitioned + "status: {replicas: 3, readyReplicas: 3, " + updating, isWaiting("0/1")},
		{"OnDelete has no rollout to wait for", "spec: {updateStrategy: {type: OnDelete}}\nstatus: {replicas: 1, readyReplicas: 1, " + updating, isReady()},
	})
}

func TestHealthOfADaemonSet(t *testing.T) {
	const onTwoNodes = "status: {observedGeneration: 1, desiredNumberScheduled: 2, currentNumberScheduled: 2, "
	checkHealth(t, HealthOf, daemonSetKind+"metadata: {generation: 1}\n", []healthCase{
		{"every node has an updated pod that is available", onTwoNodes + "updatedNumberScheduled: 2, numberAvailable: 2, numberReady: 2}", isReady()},
		{"every pod must be updated", onTwoNodes + "updatedNumberScheduled: 1, numberAvailable: 2, numberReady: 2}", isWaiting("1/2")},
		{"every pod must be available", onTwoNodes + "updatedNumberScheduled: 2, numberAvailable: 1, numberReady: 1}", isWaiting("1/2")},
		{"no nodes need no pods", "status: {observedGeneration: 1, desiredNumberScheduled: 0}", isReady()},
		{"zeroes mean nothing before the controller has looked", "status: {desiredNumberScheduled: 0}", isWaiting("observedGeneration")},
	})
}

func TestAJobMustHaveFinished(t *testing.T) {
	cases := []healthCase{
		{"a complete one is ready", `status: {conditions: [{type: Complete, status: "True"}]}`, isReady()},
		{"running is not enough", `status: {startTime: "2026-01-01T00:00:00Z", active: 1}`, isWaiting("it has not finished")},
		{"a failed pod may be tried again", `status: {failed: 1}`, isWaiting("it has not finished")},
		{"a false condition does not hold", `status: {conditions: [{type: Failed, status: "False"}, {type: Complete, status: "False"}]}`, isWaiting("it has not finished")},
		{"a failure is told by its message", `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded, message: too slow}]}`, isFailed("too slow")},
		{"a failure without a message is told by its reason", `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}`, isFailed("DeadlineExceeded")},
		{"suspending does not undo a failure", "spec: {suspend: true}\n" + `status: {conditions: [{type: Failed, status: "True"}]}`, isFailed("it failed")},
	}
	t.Run("in a release", func(t *testing.T) { checkHealth(t, HealthOf, jobKind, cases) })
	t.Run("as a hook", func(t *testing.T) { checkHealth(t, Finished, jobKind, cases) })
}

func TestHealthOfAPod(t *testing.T) {
	checkHealth(t, HealthOf, podKind, []healthCase{
		{"it runs and passes its probes", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, isReady()},
		{"running is not enough", `status: {phase: Running, conditions: [{type: Ready, status: "False"}]}`, isWaiting("not Ready")},
		{"a pending one may start", `status: {phase: Pending}`, isWaiting("Pending")},
		{"one that succeeded is done", `status: {phase: Succeeded}`, isReady()},
		{"a crash loop is a failure", `status: {phase: Running, containerStatuses: [{name: a, state: {waiting: {reason: CrashLoopBackOff}}}]}`, isFailed("CrashLoop")},
	})
}

func TestHealthOfOtherBuiltInObjects(t *testing.T) {
	checkHealth(t, HealthOf, "", []healthCase{
		{"a missing object may yet come", ``, isWaiting("it does not exist")},
		{"an object without a status need only exist", secretKind, isReady()},
		{"an object that is being deleted is not ready", secretKind + beingDeleted, isWaiting("deletion")},

		{"a suspended Job is not waited for", jobKind + `spec: {suspend: true}`, isReady()},

		{"a bound claim is ready", claimKind + `status: {phase: Bound}`, isReady()},
		{"a pending claim may wait for its first pod", claimKind + `status: {phase: Pending}`, isReady()},
		{"a pending claim that is being deleted will not bind", claimKind + beingDeleted + `status: {phase: Pending}`, isWaiting("deletion")},
		{"a claim that lost its volume is not ready", claimKind + `status: {phase: Lost}`, isWaiting("Lost")},

		{"a Service needs no endpoints", serviceKind + `spec: {type: ClusterIP, clusterIP: 10.0.0.1}`, isReady()},
		{"a load balancer needs its cluster IP", serviceKind + `spec: {type: LoadBalancer}`, isWaiting("ClusterIP")},
		{"a load balancer's address is not waited for, as in Helm", serviceKind + `spec: {type: LoadBalancer, clusterIP: 10.0.0.1}`, isReady()},

		{"an established CRD is ready", crdKind + `status: {conditions: [{type: Established, status: "True"}]}`, isReady()},
		{"accepted names are not enough", crdKind + `status: {conditions: [{type: NamesAccepted, status: "True"}, {type: Established, status: "False", reason: Installing}]}`, isWaiting("")},
		{"a CRD whose names are taken has failed", crdKind + `status: {conditions: [{type: NamesAccepted, status: "False", message: in use}]}`, isFailed("in use")},

		{"an available APIService is ready", apiServiceKind + `status: {conditions: [{type: Available, status: "True", message: passed}]}`, isReady()},
		{"an unavailable APIService says why", apiServiceKind + `status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}`, isWaiting("MissingEndpoints")},
		{"an APIService that was not checked is not available", apiServiceKind, isWaiting("it is not available")},
	})
}

func TestHealthOfACustomObject(t *testing.T) {
	checkHealth(t, HealthOf, "", []healthCase{
		{"without a status it need only exist", customKind, isReady()},
		{"a true Ready condition is believed", customKind + `status: {conditions: [{type: Ready, status: "True", message: fine}]}`, isReady()},
		{"a false Ready condition may turn", customKind + `status: {conditions: [{type: Ready, status: "False", message: issuing}]}`, isWaiting("issuing")},
		{"reconciling is waited for", customKind + `status: {conditions: [{type: Reconciling, status: "True", message: busy}]}`, isWaiting("busy")},
		{"stalled is a failure", customKind + `status: {conditions: [{type: Stalled, status: "True", message: bad spec}]}`, isFailed("bad spec")},
		{"the status of an earlier spec does not count", customKind + "metadata: {generation: 2}\nstatus: {observedGeneration: 1}", isWaiting("generation")},
		{"a status of another shape is not taken for ready", customKind + `status: {conditions: fine}`, isWaiting("its status cannot be read")},
		{"one that is being deleted is not ready", customKind + beingDeleted, isWaiting("deletion")},
		{"another group's Job need not finish", `{apiVersion: a.test/v1, kind: Job}`, isReady()},
	})
}

func TestWhenAHookHasFinished(t *testing.T) {
	checkHealth(t, Finished, "", []healthCase{
		{"a suspended Job has not run", jobKind + `spec: {suspend: true}`, isWaiting("it is suspended")},
		{"a Pod that succeeded has", podKind + `status: {phase: Succeeded}`, isReady()},
		{"a Pod that is only ready has not", podKind + `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, isWaiting("it has not finished")},
		{"a failed Pod is told by its message", podKind + `status: {phase: Failed, message: evicted}`, isFailed("evicted")},
		{"a Pod may fail without a message", podKind + `status: {phase: Failed}`, isFailed("it failed")},
		{"a CRD must be established", crdKind, isWaiting("")},
		{"an established CRD is done", crdKind + `status: {conditions: [{type: Established, status: "True"}]}`, isReady()},
		{"a Deployment need only exist", deploymentKind + `spec: {replicas: 2}`, isReady()},
		{"another group's Pod need only exist", `{apiVersion: a.test/v1, kind: Pod, status: {phase: Failed}}`, isReady()},
	})
}
