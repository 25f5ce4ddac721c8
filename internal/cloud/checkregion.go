package cloud

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/suggest"
)

const (
	knownRegions = `af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2
		ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 ap-southeast-7
		ca-central-1 ca-west-1 cn-north-1 cn-northwest-1 eu-central-1 eu-central-2 eu-isoe-west-1 eu-north-1 eu-south-1 eu-south-2
		eu-west-1 eu-west-2 eu-west-3 eusc-de-east-1 il-central-1 me-central-1 me-south-1 mx-central-1 sa-east-1
		us-east-1 us-east-2 us-gov-east-1 us-gov-west-1 us-iso-east-1 us-iso-west-1 us-isob-east-1 us-isob-west-1
		us-isof-east-1 us-isof-south-1 us-west-1 us-west-2`
	directions = "north south east west central northeast northwest southeast southwest"
)

// region refuses only a name that no region could have, since AWS opens new ones.
func (k *checker) region(path []string, name string) {
	known := strings.Fields(knownRegions)
	if !k.match(path, name, regionName, "give a region such as eu-west-1") || name == "" || slices.Contains(known, name) {
		return
	}
	if meant := respelt(name); meant != name {
		k.fail(path, suggest.Fix(meant, known), "cannot be %q", name)
		return
	}
	fix := "check its spelling; a new region works as it is"
	if nearest := suggest.Nearest(name, known); nearest != "" {
		fix = `did you mean "` + nearest + `"? A new region works as it is`
	}
	k.findings = append(k.findings, diag.Warningf(diag.InvalidBlueprint, k.b.Position(path...), "%s is %q, which is not a region that this Slipway knows", strings.Join(path, "."), name).
		WithFix("%s", fix))
}

// respelt returns a well-formed region's name with a slip in its point of the compass corrected.
func respelt(name string) string {
	const slip = 2
	parts := strings.Split(name, "-")
	written := parts[len(parts)-2]
	nearest := suggest.Nearest(written, strings.Fields(directions))
	if nearest != "" && levenshtein.ComputeDistance(written, nearest) <= slip {
		parts[len(parts)-2] = nearest
	}
	return strings.Join(parts, "-")
}
