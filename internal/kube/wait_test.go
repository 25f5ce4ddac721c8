package kube

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/eks-slipway/slipway/internal/kube/apis"
)

func parsed(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = utiljson.Unmarshal(data, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func clientOf(t *testing.T, server *httptest.Server) *Client {
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	client.kinds, client.discovered = Kinds{}.With(apis.Served(apis.Newest)...), time.Now()
	return client
}

func serving(t *testing.T, reply func(*http.Request) (status int, body string)) *Client {
	return clientOf(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := reply(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // The client has hung up.
	})))
}

func jobAt(uid, version, outcome string) string {
	return fmt.Sprintf(`{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"namespace": "a", "name": "j", "uid": %q, "resourceVersion": %q},
		"status": {"conditions": [{"type": %q, "status": "True"}]}}`, uid, version, outcome)
}

func eventOf(kind, object string) string {
	return fmt.Sprintf(`{"type": %q, "object": %s}`, kind, object)
}

func TestAJobIsFollowedAcrossBrokenWatches(t *testing.T) {
	expired := eventOf("ERROR", `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`)
	const vanished = "Job a/j failed: it was deleted before it was seen to finish"
	for name, tt := range map[string]struct {
		// watches holds what is sent from each version, before the server hangs up.
		watches      map[string]string
		listed, want string
	}{
		"it fails and goes between two watches": {
			watches: map[string]string{"1": eventOf("MODIFIED", jobAt("u", "2", "")), "2": eventOf("DELETED", jobAt("u", "3", "Failed"))},
			want:    "Job a/j failed: it failed",
		},
		"it succeeds after a bookmark and half an event": {
			watches: map[string]string{"1": eventOf("BOOKMARK", jobAt("", "5", "")) + `{"type": "MOD`, "5": eventOf("DELETED", jobAt("u", "6", "Complete"))},
		},
		"it is deleted as it runs":         {watches: map[string]string{"1": eventOf("DELETED", jobAt("u", "2", ""))}, want: vanished},
		"it is gone with its history":      {watches: map[string]string{"1": expired}, want: vanished},
		"another has taken its name":       {watches: map[string]string{"1": expired}, listed: jobAt("other", "8", "Complete"), want: vanished},
		"it outlasts the server's history": {watches: map[string]string{"1": expired, "9": eventOf("MODIFIED", jobAt("u", "10", "Complete"))}, listed: jobAt("u", "1", "")},
	} {
		t.Run(name, func(t *testing.T) {
			client := serving(t, func(r *http.Request) (int, string) {
				switch {
				case r.FormValue("watch") != "":
					return http.StatusOK, tt.watches[r.FormValue("resourceVersion")]
				case strings.HasSuffix(r.URL.Path, "/jobs"):
					return http.StatusOK, `{"metadata": {"resourceVersion": "9"}, "items": [` + tt.listed + `]}`
				}
				return http.StatusNotFound, ""
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			job := parsed(t, jobAt("u", "1", ""))
			waiter := Waiter{Cluster: client, Judge: Finished}
			waiter.Follow(ctx, job)
			err := waiter.Wait(ctx, []Ref{RefOf(job)}, func(string) {})
			if (err == nil) != (tt.want == "") || err != nil && err.Error() != tt.want {
				t.Errorf("got %v, want %q", err, tt.want)
			}
		})
	}
}

func TestALogIsKeptThoughItsPodGoes(t *testing.T) {
	read := make(chan struct{})
	client := serving(t, func(r *http.Request) (int, string) {
		if strings.HasSuffix(r.URL.Path, "/log") {
			close(read)
			return http.StatusOK, "no such table\n"
		}
		return http.StatusOK, eventOf("DELETED", `{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "a", "name": "p"}, "status": {"containerStatuses": [
			{"name": "proxy", "state": {"running": {}}}, {"name": "main", "state": {"terminated": {"exitCode": 1}}}]}}`)
	})
	stop := client.KeepLogs(t.Context(), parsed(t, jobAt("u", "1", "")))
	<-read
	if logs := stop(); len(logs) != 1 || logs[0].Container != "main" || logs[0].Text != "no such table\n" {
		t.Errorf("got %+v", logs)
	}
}

func TestABadCertificateEndsAWait(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	err := clientOf(t, server).Wait(t.Context(), []Ref{Core("Service", "a", "s")}, HealthOf, func(message string) { t.Fatalf("it waits: %s", message) })
	if !Unusable(err) || !strings.Contains(err.Error(), "x509") {
		t.Errorf("got %v", err)
	}
}

// expiring is a context whose deadline passes when it is cancelled.
type expiring struct{ context.Context }

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func (expiring) Value(any) any { return nil }

func TestATimeoutNamesTheLastError(t *testing.T) {
	var calls atomic.Int32
	client := serving(t, func(*http.Request) (int, string) {
		return http.StatusServiceUnavailable, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 503, "message": "outage %d"}`, min(calls.Add(1), 2))
	})
	ctx, expire := context.WithCancel(t.Context())
	defer expire()
	err := client.Wait(expiring{ctx}, []Ref{Core("Service", "a", "s")}, HealthOf, func(message string) {
		if strings.Contains(message, "outage 2") {
			expire()
		}
	})
	if err == nil || !strings.Contains(err.Error(), "was not ready in time") || !strings.Contains(err.Error(), "outage 2") {
		t.Errorf("got %v", err)
	}
}
