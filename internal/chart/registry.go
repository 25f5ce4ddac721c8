package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// registry never reads saved logins, so a stale one cannot break the pull of a public chart.
func (s *Store) registry(source Source) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.TrimSuffix(strings.TrimPrefix(source.Repository, "oci://"), "/") + "/" + source.Name)
	if err != nil {
		return nil, err
	}
	host := repository.Reference.Host()
	name := (&url.URL{Host: host}).Hostname()
	// As for Docker, a registry on this machine speaks plain HTTP, unless it has been given a CA.
	repository.PlainHTTP = (name == "localhost" || net.ParseIP(name).IsLoopback()) && (s.CAs == nil || len(s.CAs(source.Repository)) == 0)
	repository.Client = &auth.Client{
		Client: s.client(source.Repository), Cache: auth.NewCache(),
		Credential: func(ctx context.Context, asked string) (auth.Credential, error) {
			if asked != host {
				return auth.EmptyCredential, nil
			}
			user, password, err := s.login(ctx, source.Repository)
			return auth.Credential{Username: user, Password: password}, err
		},
	}
	return repository, nil
}

// tagOf returns a version's tag, which cannot hold a +.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

func (s *Store) fromRegistry(ctx context.Context, source Source) ([]byte, error) {
	repository, err := s.registry(source)
	if err != nil {
		return nil, err
	}
	tag := tagOf(source.Version)
	descriptor, body, err := repository.FetchReference(ctx, tag)
	if errors.Is(err, errdef.ErrNotFound) {
		// An index takes a version with or without its v, and so must a registry that mirrors one.
		other, hadV := strings.CutPrefix(tag, "v")
		if !hadV {
			other = "v" + tag
		}
		if d, b, otherErr := repository.FetchReference(ctx, other); otherErr == nil {
			descriptor, body, err = d, b, nil
		}
	}
	if errors.Is(err, errdef.ErrNotFound) {
		// It may be there only as a build. If the tags cannot be listed, it stays not found.
		versions, _ := s.Versions(ctx, source)
		build := chooseVersion(versions, source.Version)
		if build != "" {
			descriptor, body, err = repository.FetchReference(ctx, tagOf(build))
		}
	}
	if answer, ok := errors.AsType[*errcode.ErrorResponse](err); ok && refusesLogin(answer.StatusCode) || errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return nil, fmt.Errorf("%w: %w", ErrLogin, err)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	var manifest ocispec.Manifest
	if err := json.NewDecoder(io.LimitReader(body, descriptor.Size)).Decode(&manifest); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	for _, layer := range manifest.Layers {
		if (layer.MediaType == chartLayer || layer.MediaType == "application/tar+gzip") && layer.Size <= maxDownload {
			data, err := content.FetchAll(ctx, repository, layer)
			if errors.Is(err, content.ErrMismatchedDigest) || errors.Is(err, io.ErrUnexpectedEOF) {
				err = fmt.Errorf("%w: %w", errDamaged, err)
			}
			return data, err
		}
	}
	return nil, fmt.Errorf("it is not a Helm chart of at most %d MiB", maxDownload>>20)
}
