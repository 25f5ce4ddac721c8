package release

import (
	"testing"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/eks-slipway/slipway/internal/chart"
)

func TestOnlyTheMarkedRevisionHoldsARender(t *testing.T) {
	marked := map[string]string{plainLabel: plainMark(2, "digest")}
	for name, c := range map[string]struct {
		last   Revision
		digest string
		want   bool
	}{
		"as it was written":          {Revision{2, common.StatusDeployed, "us", marked}, "digest", true},
		"another render":             {Revision{2, common.StatusDeployed, "us", marked}, "other", false},
		"labels that Helm copied on": {Revision{3, common.StatusDeployed, "us", marked}, "digest", false},
		"interrupted":                {Revision{2, common.StatusPendingUpgrade, "us", marked}, "digest", false},
		"another owner's":            {Revision{2, common.StatusDeployed, "them", marked}, "digest", false},
		"without the mark":           {Revision{2, common.StatusDeployed, "us", nil}, "digest", false},
	} {
		if got := (History{Revisions: []Revision{c.last}}).Holds("us", &chart.Rendering{Digest: c.digest}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
