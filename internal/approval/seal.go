package approval

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/plan"
)

// A digest that a secret went into is stored as a password would be, since anyone who has the rest of the blueprint could test guesses against it.
const (
	sealScheme     = "pbkdf2-sha256"
	sealIterations = 600_000
)

func seal(digest string) string { return sealWith(rand.Text(), digest) }

func sealWith(salt, digest string) string {
	// It fails only for a key length or a salt that FIPS forbids.
	key, _ := pbkdf2.Key(sha256.New, digest, []byte(salt), sealIterations, sha256.Size)
	return sealScheme + "$" + salt + "$" + hex.EncodeToString(key)
}

// unseal returns a copy of a saved plan in which each sealed digest that is the next plan's is in the open, so that the slow work is done once.
func unseal(saved, next *plan.Plan) *plan.Plan {
	digests := map[string]string{}
	for _, step := range next.Steps {
		digests[step.ID] = step.Basis.Digest
	}
	opened := *saved
	opened.Steps = slices.Clone(saved.Steps)
	for i, step := range opened.Steps {
		if digest := digests[step.ID]; digest != "" && sameDigest(step.Basis.Digest, digest) {
			opened.Steps[i].Basis.Digest = digest
		}
	}
	return &opened
}

// sameDigest compares an approved digest, which may be sealed, with a fresh one.
func sameDigest(approved, fresh string) bool {
	if parts := strings.Split(approved, "$"); len(parts) == 3 && parts[0] == sealScheme {
		return sealWith(parts[1], fresh) == approved
	}
	return approved == fresh
}
