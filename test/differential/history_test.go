package differential_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func (s *side) storage() *storage.Storage {
	return storage.Init(driver.NewSecrets(s.typed.CoreV1().Secrets(s.namespace)))
}

// records returns the release's revisions as Helm reads them, oldest first.
func (s *side) records() ([]*release.Release, error) {
	found, err := s.storage().History(releaseName)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, err
	}
	var records []*release.Release
	for _, record := range found {
		records = append(records, record.(*release.Release))
	}
	releaseutil.SortByRevision(records)
	return records, nil
}

// history returns what "helm history" and "helm get" tell of each revision.
func (s *side) history() (map[string]any, error) {
	records, err := s.records()
	if err != nil {
		return nil, err
	}
	all := map[string]any{}
	for _, r := range records {
		facts := map[string]any{
			"status": string(r.Info.Status), "chart": r.Chart.Name() + " " + r.Chart.Metadata.Version, "values": r.Config,
			"notes": r.Info.Notes, "method": r.ApplyMethod, "returnsTo": r.Info.RollbackRevision,
		}
		// Each tool words the reason for a failure in its own way.
		if r.Info.Status != common.StatusFailed && !strings.Contains(r.Info.Description, "failed: ") {
			facts["description"] = r.Info.Description
		}
		objects, err := namesIn(r.Manifest)
		if err != nil {
			return nil, err
		}
		facts["objects"] = strings.Join(objects, " ")
		if facts["hooks"], err = hooksIn(r); err != nil {
			return nil, err
		}
		all[strconv.Itoa(r.Version)] = facts
	}
	return all, nil
}

func hooksIn(r *release.Release) (map[string]any, error) {
	hooks := map[string]any{}
	for _, hook := range r.Hooks {
		names, err := namesIn(hook.Manifest)
		if err != nil {
			return nil, err
		}
		lastRun := string(hook.LastRun.Phase)
		if hook.LastRun.StartedAt.IsZero() {
			lastRun = "never"
		}
		for _, name := range names {
			hooks[name] = map[string]any{"events": fmt.Sprint(hook.Events), "weight": hook.Weight, "file": hook.Path, "lastRun": lastRun}
		}
	}
	return hooks, nil
}

// namesIn returns the names of a manifest's objects, those in lists too, sorted.
func namesIn(manifest string) ([]string, error) {
	var names []string
	for _, text := range releaseutil.SplitManifests(manifest) {
		var doc struct {
			Metadata map[string]any
			Items    []map[string]any
		}
		if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
			return nil, err
		}
		if doc.Items == nil && doc.Metadata != nil {
			doc.Items = []map[string]any{{"metadata": doc.Metadata}}
		}
		for _, item := range doc.Items {
			names = append(names, (&unstructured.Unstructured{Object: item}).GetName())
		}
	}
	slices.Sort(names)
	return names, nil
}
