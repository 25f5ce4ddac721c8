package gitops

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/chart"
	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/secret"
)

var (
	// privateName matches the paths at which people and their tools keep credentials.
	privateName = regexp.MustCompile(`(?i)(^|/)(\.env([._-][^/]*)?|\.envrc|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.git-credentials|\.vault-token|\.dockercfg|` +
		`kubeconfig|id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(tfstate(\.backup)?|tfvars|kubeconfig))$|(^|/)\.(git|ssh|aws|kube|docker|gnupg|terraform|direnv)/`)
	sampleName = regexp.MustCompile(`(?i)\.(example|sample|template|dist)$`)
	// privateKey is not found in a comment or a value, where charts give examples.
	privateKey = regexp.MustCompile(`\A\s*(?s:-----BEGIN .*)?-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// LoginSecrets returns the names of the secrets that are logins to repositories, which no file for Git holds.
// b is expanded without its secrets, and so still has the references.
func LoginSecrets(b *blueprint.Blueprint) []string {
	logins := []blueprint.Credential{b.GitOps.Repository.Token, b.GitOps.Repository.SSHKey}
	for _, a := range b.GitOps.Applications {
		logins = append(logins, a.Token, a.SSHKey)
	}
	for _, r := range b.Repositories {
		logins = append(logins, r.Password)
	}
	var names []string
	for _, login := range logins {
		if reference, whole := expr.Whole(string(login)); whole {
			names = append(names, strings.TrimPrefix(reference, "secrets."))
		}
	}
	return names
}

// declared is one of the blueprint's secrets.
type declared struct {
	name string
	// file is the content of its file, if it has one. That may hold more than its value.
	file   []byte
	heldBy func(text string) bool
}

// screen tells which files must not go to Git.
type screen []declared

func newScreen(b *blueprint.Blueprint, values map[string]string) screen {
	var s screen
	for _, name := range slices.Sorted(maps.Keys(values)) {
		s = append(s, declared{name, contentOf(b.Secrets[name].File), secret.Finder(values[name])})
	}
	return s
}

// contentOf returns nothing for a pipe or a device, which has been read once and is in no chart.
func contentOf(file string) []byte {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxScreened {
		return nil
	}
	// A secret that cannot be read has its own finding.
	data, _ := os.ReadFile(file)
	return withoutBOM(data)
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

// secretIn says which of the blueprint's secrets some data holds, or is empty.
func (s screen) secretIn(data []byte) string {
	for _, d := range s {
		if len(d.file) > 0 && bytes.Equal(d.file, withoutBOM(data)) || d.heldBy(string(data)) {
			return "holds the secret " + d.name
		}
	}
	return ""
}

// objection says why a file of the chart in a folder must not go to Git, or is empty.
func (s screen) objection(folder string, f chart.File) string {
	if leadsToPrivate(folder, f.Name) {
		return "is a link to a file of credentials"
	}
	budget := int64(maxScreened)
	return s.inspect(f, &budget, 0)
}

// leadsToPrivate reports whether a link gives another name to a private file. Helm follows links.
func leadsToPrivate(folder, name string) bool {
	root, rootErr := filepath.EvalSymlinks(folder)
	target, err := filepath.EvalSymlinks(filepath.Join(folder, name))
	if rootErr != nil || err != nil {
		return false
	}
	// The folders above the chart, such as .terraform, say nothing about its files.
	route, err := filepath.Rel(root, target)
	return err == nil && filepath.ToSlash(route) != name && hasPrivateName(filepath.ToSlash(route))
}

func hasPrivateName(name string) bool {
	return privateName.MatchString(name) && !sampleName.MatchString(name)
}

// Limits on the archives in one file.
const (
	maxScreened = 128 << 20
	maxNesting  = 8
)

func (s screen) inspect(f chart.File, budget *int64, depth int) string {
	held := s.secretIn(f.Data)
	switch {
	case held != "":
		return held
	case hasPrivateName(f.Name), path.Ext(f.Name) == ".env" && secret.Likely("", string(f.Data)):
		return "is a file of credentials"
	case privateKey.Match(f.Data):
		return "is a private key"
	}
	members := unpack(f, budget)
	if *budget <= 0 || len(members) > 0 && depth == maxNesting {
		return "is an archive that is too large to be searched for secrets"
	}
	for _, member := range members {
		why := s.inspect(member, budget, depth+1)
		switch {
		case why == "":
		case member.Name == "":
			return why
		default:
			return "has " + member.Name + " in it, which " + why
		}
	}
	return ""
}

// unpack returns what can be read of the files in a zip or tar archive. Compressed data is one file without a name.
func unpack(f chart.File, budget *int64) []chart.File {
	var files []chart.File
	add := func(name string, r io.Reader) {
		// What a damaged archive gives before it fails is searched too.
		data, _ := io.ReadAll(io.LimitReader(r, *budget))
		*budget -= int64(len(data))
		files = append(files, chart.File{Name: name, Data: data})
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(f.Data))
	if err == nil {
		add("", unzipped)
		return files
	}
	zipped, _ := zip.NewReader(bytes.NewReader(f.Data), int64(len(f.Data)))
	if zipped != nil {
		for _, member := range zipped.File {
			r, err := member.Open()
			if err == nil {
				add(member.Name, r)
			}
		}
		return files
	}
	archive := tar.NewReader(bytes.NewReader(f.Data))
	for {
		header, err := archive.Next()
		if err != nil {
			return files
		}
		add(header.Name, archive)
	}
}
