package kubelet

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// logAnnotation on a pod is what each of its containers has printed.
const logAnnotation = "sandbox.slipway.dev/log"

// NoContainer is the answer to whatever needs a real container.
const NoContainer = "no container runs in the sandbox"

// API is the part of a kubelet's API that needs no container: the logs that pods' fates and annotations give them.
func API(pods corev1client.PodsGetter) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, NoContainer, http.StatusBadRequest) })
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		pod, err := pods.Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
		if err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		lines, err := logOf(pod, r.PathValue("container"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		tail, err := strconv.Atoi(r.FormValue("tailLines"))
		if err == nil && tail >= 0 {
			lines = lines[max(0, len(lines)-tail):]
		}
		_, _ = io.WriteString(w, strings.Join(lines, "")) // The caller has hung up.
	})
	return mux
}

func logOf(pod *corev1.Pod, container string) ([]string, error) {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == container })
	if i < 0 || statuses[i].State.Waiting != nil && statuses[i].RestartCount == 0 {
		return nil, fmt.Errorf("container %q in pod %q is waiting to start", container, pod.Name)
	}
	text, given := pod.Annotations[logAnnotation]
	switch {
	case given:
		return slices.Collect(strings.Lines(text)), nil
	case fateOf(pod, corev1.Container{Image: statuses[i].Image}) == crash:
		return []string{"sandbox: this container's fate is to crash\n"}, nil
	}
	return nil, fmt.Errorf("%s, so container %q has no log", NoContainer, container)
}
