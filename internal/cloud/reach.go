package cloud

import (
	"errors"
	"fmt"
	"time"
)

// Patience is how long an API server that has just been made or changed may stay silent.
// The name of a new public endpoint can be slow to resolve, but a restricted one is most likely out of reach.
func (f Facts) Patience() time.Duration {
	if f.Private || f.Restricted {
		return 10 * time.Second
	}
	return propagation
}

// Unreachable says what to do about an EKS endpoint that does not answer.
func (f Facts) Unreachable(cause error) error {
	what, fix := "the cluster at", "check the network, and HTTPS_PROXY if it is set"
	switch {
	case f.Private:
		what = "the private endpoint"
		fix = "set HTTPS_PROXY to a proxy inside the VPC, or run the same command from inside it, " +
			"with that range in cluster.privateAccessCidrs; or set cluster.endpoint to both"
	case f.Restricted:
		fix = "add your address to cluster.publicAccessCidrs, set HTTPS_PROXY to a proxy that is in it, or run the same command from inside the VPC"
	}
	return errors.Join(fmt.Errorf("%s %s cannot be reached from here: %w", what, f.Server, cause), errors.New("  What was built stays.\n  fix: "+fix))
}
