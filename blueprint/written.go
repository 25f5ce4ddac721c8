package blueprint

import "github.com/eks-slipway/slipway/internal/yamldoc"

// Written returns the text that the files give a field with a single value, such as Written("cluster", "deletionProtection").
// That tells a false that someone wrote from a field that is absent. A value that is one reference to vars or env is followed.
// A blueprint written as a Go literal has no such text, and a [Builder] writes no zero value.
func (b *Blueprint) Written(path ...string) (text string, found bool) {
	n := b.root
	for _, key := range path {
		n = n.Get(key)
		if n == nil {
			return "", false
		}
		followed, err := substitute(b.root, n)
		if err != nil {
			return "", false
		}
		n = followed
	}
	if n == nil || n.Kind != yamldoc.Scalar {
		return "", false
	}
	return n.Text, true
}
