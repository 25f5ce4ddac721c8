package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/eks-slipway/slipway/internal/cache"
)

// Source names a published chart.
type Source struct {
	Name, Version string
	// Repository is http(s):// or oci://, without the chart's name.
	Repository string
	// Digest, if set, is the only Chart.Digest that will do.
	Digest string
	// Fresh passes over what the cache holds.
	Fresh bool
}

// Failures that have a cure of their own.
var (
	ErrDigest = errors.New("its files are not those that the lock file pins")
	ErrLogin  = errors.New("the repository wants a login, or refuses this one")
)

func (s Source) accepts(c *Chart) error {
	if s.Digest != "" && c.Digest != s.Digest {
		return fmt.Errorf("%w: their digest is %s, not %s", ErrDigest, c.Digest, s.Digest)
	}
	return nil
}

// Store finds published charts. Its exported fields are set before the first call.
type Store struct {
	// Dirs are searched in place of the network, if there are any.
	Dirs []string
	// CacheDir keeps downloads, and may be empty.
	CacheDir string
	// Login gives the user and password for a repository, or two empty strings. It may be nil.
	Login func(ctx context.Context, repository string) (user, password string, err error)
	// CAs gives more PEM certificates to trust for a repository. It may be nil.
	CAs func(repository string) []byte

	indexes sync.Map
}

// Load returns a chart from Dirs, or else from the cache or its repository.
func (s *Store) Load(ctx context.Context, source Source) (*Chart, error) {
	if len(s.Dirs) == 0 {
		return s.download(ctx, source)
	}
	path, err := s.Find(source)
	if err != nil {
		return nil, err
	}
	c, err := LoadPath(path)
	if err != nil {
		return nil, err
	}
	if !Satisfies(c.Metadata.Version, source.Version) {
		return nil, fmt.Errorf("%s holds version %s, and the blueprint needs %s", path, c.Metadata.Version, source.Version)
	}
	if err := source.accepts(c); err != nil {
		return nil, fmt.Errorf("the chart %s is refused: %w", path, err)
	}
	return c, nil
}

// Find returns the place of a chart in Dirs. A folder without a version in its name is the last resort.
func (s *Store) Find(source Source) (string, error) {
	bare := strings.TrimPrefix(source.Version, "v")
	var names []string
	for _, version := range []string{bare, "v" + bare} {
		names = append(names, source.Name+"-"+version+".tgz", source.Name+"-"+version)
	}
	names = append(names, s.builds(source)...)
	for _, name := range append(names, source.Name) {
		for _, dir := range s.Dirs {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return filepath.Join(dir, name), nil
			}
		}
	}
	return "", fmt.Errorf("the chart %s %s is not in %s", source.Name, source.Version, strings.Join(s.Dirs, " or "))
}

// builds returns the names in Dirs that add a build to the source's version, in the order that chooseVersion prefers.
func (s *Store) builds(source Source) []string {
	var names []string
	for _, dir := range s.Dirs {
		// A folder that cannot be read holds no chart, which Find reports.
		items, _ := os.ReadDir(dir)
		for _, item := range items {
			version, named := strings.CutPrefix(strings.TrimSuffix(item.Name(), ".tgz"), source.Name+"-")
			if named && Satisfies(version, source.Version) {
				names = append(names, item.Name())
			}
		}
	}
	slices.Sort(names)
	return names
}

// download returns a chart from the cache or its repository. A damaged one is fetched again.
func (s *Store) download(ctx context.Context, source Source) (*Chart, error) {
	entry := cache.Dir(s.CacheDir).Entry("charts", strings.TrimSuffix(source.Repository, "/"), source.Name, source.Version)
	if data, ok := entry.Get(); ok && !source.Fresh {
		if c, err := unpack(data, source); err == nil {
			return c, nil
		}
	}
	c, err := s.fetch(ctx, source)
	if errors.Is(err, errDamaged) {
		s.indexes.Delete(source.Repository)
		c, err = s.fetch(ctx, source)
	}
	if err != nil {
		return nil, fmt.Errorf("get the chart %s %s from %s: %w", source.Name, source.Version, source.Repository, err)
	}
	entry.Put(c.published)
	return c, nil
}

var errDamaged = errors.New("the download is damaged")

func (s *Store) fetch(ctx context.Context, source Source) (*Chart, error) {
	get := s.fromIndex
	if strings.HasPrefix(source.Repository, "oci://") {
		get = s.fromRegistry
	}
	data, err := get(ctx, source)
	if err != nil {
		return nil, err
	}
	return unpack(data, source)
}

func unpack(data []byte, source Source) (*Chart, error) {
	loaded, err := loadArchive(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	if !Satisfies(loaded.Metadata.Version, source.Version) {
		return nil, fmt.Errorf("the archive holds version %s", loaded.Metadata.Version)
	}
	c := newChart(loaded)
	c.published = data
	return c, source.accepts(c)
}

// SameVersion reports whether two chart versions are equal but for a leading v.
func SameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// Satisfies reports whether a chart's version is the one asked for. As in Helm, any build will do
// for a request that names none: 1.24.0+vendor0 satisfies 1.24.0.
func Satisfies(version, asked string) bool {
	release, _, _ := strings.Cut(version, "+")
	return SameVersion(version, asked) || SameVersion(release, asked)
}

// chooseVersion returns the one of a chart's versions to take, or "" if none will do.
// Of several builds it takes the first by name, so that publishing another does not move a cluster.
func chooseVersion(versions []string, asked string) string {
	exact := slices.IndexFunc(versions, func(version string) bool { return SameVersion(version, asked) })
	if exact >= 0 {
		return versions[exact]
	}
	for _, version := range slices.Sorted(slices.Values(versions)) {
		if Satisfies(version, asked) {
			return version
		}
	}
	return ""
}
