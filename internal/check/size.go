package check

import (
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/release"
	"github.com/eks-slipway/slipway/internal/render"
)

// releaseSize finds a release whose record would not fit in a Secret. Helm learns that only
// after it has made the namespace and the CRDs.
func (r *run) releaseSize(u *render.Unit) diag.Findings {
	if u.Input.Chart == nil || u.Broken {
		return nil
	}
	return r.passed.once("size", []byte(u.Digest), func() diag.Findings {
		size, err := release.RecordSize(u.Input, u.Rendering)
		if err != nil {
			return diag.Findings{u.Errorf(diag.InvalidValue, "Helm cannot record the release: %v", err).WithFix("use only values that JSON can hold")}
		}
		if size <= release.MaxRecord {
			return nil
		}
		fix := "list files that the chart does not need in .helmignore, or move its CRDs to a chart of their own"
		if u.Chart == nil {
			fix = "split the manifests between two add-ons"
		}
		return diag.Findings{u.Errorf(diag.ReleaseTooLarge, "Helm's record of the release %s would take %d KiB, and a Secret holds %d", u.Release, size>>10, release.MaxRecord>>10).
			WithFix("%s", fix)}
	})
}
