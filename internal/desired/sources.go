package desired

import (
	"context"
	"crypto/x509"
	"fmt"
	"net/url"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/resolve"
	"github.com/eks-slipway/slipway/internal/userfile"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

// openStore returns where the published charts come from.
func (s *Source) openStore(ctx context.Context) *chart.Store {
	cas := map[string][]byte{}
	for i, r := range s.Base.Repositories {
		if r.CAFile == "" {
			continue
		}
		certificates, err := readCertificates(ctx, r.CAFile)
		cas[r.CAFile] = certificates
		if err != nil {
			s.Unusable = append(s.Unusable, diag.Errorf(diag.InvalidBlueprint, s.Base.Position("repositories", strconv.Itoa(i), "caFile"), "%v", err).
				WithFix("name a file of certificates in PEM, relative to the file that names it"))
		}
	}
	// With each secret's name for its value, a password says which secret to read if it is ever needed.
	named := s.Base
	if len(s.Base.Repositories) > 0 {
		names := map[string]string{}
		for name := range s.Base.Secrets {
			names[name] = name
		}
		named, _ = s.written.Expand(ctx, Placeholders(s.Base).forBlueprint(names))
	}
	return &chart.Store{
		Dirs: s.Charts, CacheDir: s.CacheDir,
		CAs: func(repository string) []byte {
			return cas[resolve.RepositoryFor(s.Base.Repositories, repository).CAFile]
		},
		Login: func(ctx context.Context, repository string) (string, string, error) {
			return s.login(ctx, repository, resolve.RepositoryFor(named.Repositories, repository))
		},
	}
}

func readCertificates(ctx context.Context, file string) ([]byte, error) {
	data, err := userfile.Read(ctx, file, yamldoc.MaxFileSize)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && !x509.NewCertPool().AppendCertsFromPEM(data) {
		err = fmt.Errorf("%s holds no certificate", file)
	}
	return data, err
}

// login returns the blueprint's login for a repository, or else signs in to a private ECR registry.
func (s *Source) login(ctx context.Context, repository string, given blueprint.ChartRepository) (user, password string, err error) {
	defer func() { s.Hide(password) }()
	if name := string(given.Password); name != "" {
		password, err = s.readSecret(ctx, name, s.Cloud != nil)
		if err != nil {
			return "", "", fmt.Errorf("read its password, the secret %s: %w", name, err)
		}
		return given.Username, password, nil
	}
	address, err := url.Parse(repository)
	if err != nil || s.Cloud == nil || address.Scheme != "oci" {
		return given.Username, "", err
	}
	user, password, _, err = s.Cloud.RegistryLogin(ctx, address.Host)
	return user, password, err
}
