//go:build peers

package cloud_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/eks-slipway/slipway/internal/cloud"
	"github.com/eks-slipway/slipway/internal/graph"
	"github.com/eks-slipway/slipway/internal/sandbox/aws/awstest"
	"github.com/eks-slipway/slipway/internal/sandbox/sandboxtest"
	"github.com/eks-slipway/slipway/plan"
)

// startMoto returns the URL of a moto server on loopback, whose own way out is a dead end.
func startMoto(t *testing.T) string {
	listener := get(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())
	deadEnd := sandboxtest.DeadEnd(t)
	server := exec.CommandContext(t.Context(), "moto_server", "-H", "127.0.0.1", "-p", fmt.Sprint(address.Port))
	server.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "HTTP_PROXY=" + deadEnd, "HTTPS_PROXY=" + deadEnd,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy",
		"MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false",
	}
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The test's end kills it.
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		conn, err := net.Dial("tcp", address.String())
		if err == nil {
			must(t, conn.Close())
			return "http://" + address.String()
		} else if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
}

// besideCluster returns the steps that need no EKS, of which moto has too little.
func besideCluster(steps []*graph.Step) []*graph.Step {
	var g graph.Graph
	g.Add(steps...)
	return slices.DeleteFunc(slices.Clone(steps), func(s *graph.Step) bool { return g.Closure(s.ID)[cloud.ClusterStep()] })
}

// TestMoto runs the client against a stand-in that others wrote, and so cannot share our misunderstandings.
func TestMoto(t *testing.T) {
	moto, sandbox := httputil.NewSingleHostReverseProxy(get(url.Parse(startMoto(t)))(t)), awstest.Start(t)
	// The sandbox's EKS says which versions there are, and that there is no cluster. All else is moto's.
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/eks/aws4_request") {
			sandbox.ServeHTTP(w, r)
		} else {
			moto.ServeHTTP(w, r)
		}
	}))
	defer front.Close()
	config := func(region string) aws.Config {
		config := sandbox.Config(region)
		config.BaseEndpoint = &front.URL
		return config
	}
	spotRole := graph.AWS.ID("spot-role")
	const common = "  version: '1.36'\n  kmsKey: create\n  nodeGroups: {main: {}}\n"
	for name, versions := range map[string][]string{
		"nat": {
			"  region: eu-west-1\n  tags: {a: b, gone: soon}\n",
			"  region: eu-west-1\n  tags: {a: c}\n  network: {nat: perZone, podCidr: 100.64.0.0/16}\n  logs: {retentionDays: 7}\n",
			"  region: eu-west-1\n  network: {podCidr: 100.64.0.0/16}\n",
		},
		"ipv6":     {"  region: us-east-1\n  network: {ipFamily: ipv6}\n  iam: {path: /eks/, permissionsBoundary: 'arn:aws:iam::aws:policy/PowerUserAccess'}\n"},
		"isolated": {"  region: us-west-2\n  network: {isolated: true}\n", "  region: us-west-2\n  network: {isolated: true, endpoints: [ssm, dynamodb]}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := cloud.Spec{Karpenter: true}
			for _, version := range versions {
				b := parse(t, header(name, version+common))
				for _, empty := range []bool{false, true} {
					steps, findings, err := planUp(t.Context(), config(b.Cluster.Region), b, spec)
					must(t, err)
					must(t, findings.Err())
					// moto gives the Spot role another name than AWS does. Without a cluster, deletions have nothing to wait for.
					steps = slices.DeleteFunc(steps, func(s *graph.Step) bool { return s.ID == spotRole })
					var deletions []*graph.Step
					for _, step := range steps {
						step.Needs = slices.DeleteFunc(step.Needs, func(need graph.Need) bool { return need.ID == spotRole || need.ID == cloud.DrainedStep() })
						if step.Action == plan.Delete {
							deletions = append(deletions, step)
						}
					}
					steps = slices.DeleteFunc(besideCluster(steps), func(s *graph.Step) bool { return s.Action == plan.Delete })
					if left := changes(slices.Concat(steps, deletions)); (len(left) == 0) != empty {
						t.Fatalf("empty should be %v:\n%s", empty, strings.Join(left, "\n"))
					}
					must(t, run(t.Context(), steps))
					must(t, run(t.Context(), deletions))
				}
			}
			b := parse(t, header(name, versions[len(versions)-1]+common))
			state := get(cloud.New(config(b.Cluster.Region)).Observe(t.Context(), b))(t)
			for _, key := range []string{"vpc", "role/cluster", "kms-key", "log-group", "queue/karpenter", "event-rule/health", "instance-profile/karpenter-node"} {
				if state.Facts().Resources[key] == "" {
					t.Errorf("there is no %s", key)
				}
			}
			steps, _, err := state.Down(t.Context(), cloud.Teardown{DeleteData: true})
			must(t, err)
			must(t, run(t.Context(), steps))
			if left := get(cloud.New(config(b.Cluster.Region)).Observe(t.Context(), b))(t).Facts().Resources; len(left) > 0 {
				t.Errorf("down left %v", left)
			}
		})
	}
	t.Run("zones", func(t *testing.T) {
		ids := map[string]string{}
		for _, name := range zoneNames() {
			out := get(route53.NewFromConfig(config("eu-west-1")).CreateHostedZone(t.Context(), &route53.CreateHostedZoneInput{Name: &name, CallerReference: &name}))(t)
			ids[*out.HostedZone.Id] = name
		}
		checkZones(t, config("eu-west-1"), ids)
	})
	t.Run("lock", func(t *testing.T) { checkLock(t, config("eu-west-1")) })
}
