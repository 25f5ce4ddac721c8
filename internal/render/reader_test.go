package render

import (
	"testing"

	"github.com/eks-slipway/slipway/internal/secret"
)

func TestOnlyWhatALookupRevealsIsMasked(t *testing.T) {
	const public = "user: administrator\nkind: Deployment\n"
	for _, c := range []struct{ value, text, want string }{
		{"hunter2", "login hunter2", "login (secret)"},
		{"administrator", "user administrator", "user administrator"},
		{"kind: Deployment\ntoken: 'abcd1234efgh'\n", "kind: Deployment with abcd1234efgh", "kind: Deployment with (secret)"},
	} {
		reader := maskingReader{masker: &secret.Masker{}, public: func() string { return public }}
		reader.mask(c.value, true)
		if got := reader.masker.Text(c.text); got != c.want {
			t.Errorf("after %q: got %q, want %q", c.value, got, c.want)
		}
	}
}
