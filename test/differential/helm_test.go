package differential_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	helm "helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage/driver"
)

func TestMain(m *testing.M) {
	// Helm would name its field manager after the test's program.
	kube.ManagedFieldsManager = "helm"
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// helmTool does what the helm program does, with its defaults.
type helmTool struct{ *cluster }

func (h helmTool) configure(namespace string) (*helm.Configuration, error) {
	config := helm.NewConfiguration()
	return config, config.Init(h.connect(namespace), namespace, "secret")
}

// up is "helm upgrade --install", and unless it is plain, with --wait, --wait-for-jobs and an upgrade's --rollback-on-failure.
func (h helmTool) up(ctx context.Context, r request) error {
	config, err := h.configure(r.namespace)
	if err != nil {
		return err
	}
	chart, err := loader.Load(r.chart)
	if err != nil {
		return err
	}
	values, err := loader.LoadValues(strings.NewReader(r.values))
	if err != nil {
		return err
	}
	strategy := kube.StatusWatcherStrategy
	if r.plain {
		strategy = kube.HookOnlyStrategy
	}
	_, err = helm.NewHistory(config).Run(releaseName)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		install := helm.NewInstall(config)
		install.ReleaseName, install.Namespace, install.Timeout = releaseName, r.namespace, timeout
		install.WaitStrategy, install.WaitForJobs = strategy, !r.plain
		_, err = install.RunWithContext(ctx, chart, values)
		return err
	}
	upgrade := helm.NewUpgrade(config)
	upgrade.Namespace, upgrade.Timeout, upgrade.MaxHistory, upgrade.ResetValues = r.namespace, timeout, 10, true
	upgrade.WaitStrategy, upgrade.WaitForJobs, upgrade.RollbackOnFailure = strategy, !r.plain, !r.plain
	_, err = upgrade.RunWithContext(ctx, releaseName, chart, values)
	return err
}

func (h helmTool) down(_ context.Context, namespace string) error {
	config, err := h.configure(namespace)
	if err != nil {
		return err
	}
	uninstall := helm.NewUninstall(config)
	uninstall.WaitStrategy, uninstall.Timeout, uninstall.DeletionPropagation = kube.StatusWatcherStrategy, timeout, "background"
	_, err = uninstall.Run(releaseName)
	return err
}

func (h helmTool) rollBack(namespace string, revision int) error {
	config, err := h.configure(namespace)
	if err != nil {
		return err
	}
	rollback := helm.NewRollback(config)
	rollback.Version, rollback.WaitStrategy, rollback.Timeout = revision, kube.StatusWatcherStrategy, timeout
	return rollback.Run(releaseName)
}
