package blueprint

import "github.com/eks-slipway/slipway/internal/yamldoc"

// Written returns the text that the files give a field with a single value, such as Written("cluster", "deletionProtection").
// That tells a false that someone wrote from a field that is absent. References in the text are left as they are.
// A blueprint written as a Go literal has no such text, and a [Builder] writes no zero value.
func (b *Blueprint) Written(path ...string) (text string, found bool) {
	n := b.root
	for _, key := range path {
		if n == nil {
			return "", false
		}
		// A whole block may be a reference to vars.
		block, err := substitute(b.root, n)
		if err != nil {
			return "", false
		}
		n = block.Get(key)
	}
	if n == nil || n.Kind != yamldoc.Scalar {
		return "", false
	}
	return n.Text, true
}
