package release

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"

	"github.com/eks-slipway/slipway/internal/chart"
)

// MaxRecord is what a Secret can hold, and so the limit of an encoded record.
const MaxRecord = 1 << 20

// NoteFormat is the newest format of a note. A release without generated values or lookups needs no more than format 1.
const NoteFormat = 2

// noteFile is among the files of a record's chart, since Helm keeps those when it rewrites or rolls back a record.
const noteFile = ".slipway/record.json"

// Note is what Slipway adds to a Helm record. It lets a release be compared and removed without its chart.
type Note struct {
	Format int    `json:"format"`
	Addon  string `json:"addon"`
	Key    string `json:"key"`
	// Needs are the keys of the components that went first, and so are removed after this one.
	Needs []string `json:"needs,omitempty"`
	Roles []string `json:"roles,omitempty"`
	// Implied is set if the blueprint did not list the add-on, and had it only for another's sake.
	Implied bool `json:"implied,omitempty"`
	// Digest is that of the repeatable render.
	Digest string `json:"digest"`
	// Revision differs from the record's own when someone else made the record from an older one.
	Revision       int `json:"revision"`
	TimeoutSeconds int `json:"timeoutSeconds"`
	// Generated holds the chart's lasting random values, and GeneratedIn the ids of the Secrets and ConfigMaps that have any.
	Generated   map[string]json.RawMessage `json:"generated,omitempty"`
	GeneratedIn []string                   `json:"generatedIn,omitempty"`
	// Standing are the hooks among those that existed when the revision ended.
	Standing []string `json:"standing,omitempty"`
	// Held are those, as JSON, that the chart has left out since it made them.
	Held []string `json:"held,omitempty"`
	// Looked is a digest of what the chart made of its lookups when the revision ended.
	Looked string `json:"looked,omitempty"`
	// Secrets are the blueprint's secrets among the values, kept so that they are still masked once they are old.
	Secrets []string `json:"secrets,omitempty"`
	// CRDs names those of the crds/ folders, which no manifest lists.
	CRDs []string `json:"crds,omitempty"`
	// Taken holds, by id, the release that had each object which this revision takes over, or "" for none.
	Taken map[string]string `json:"taken,omitempty"`
	// Source is the blueprint's file, and MadeCluster is set if that blueprint made the cluster too.
	Source      string `json:"source,omitempty"`
	MadeCluster bool   `json:"madeCluster,omitempty"`
	// Author is set when the revision is written.
	Author
}

// Record is one revision of a release, in Helm's format.
type Record struct {
	*helmrelease.Release
	// Note is nil for a revision that another tool rendered.
	Note *Note
}

// newRecord returns a record of a rendering, with neither status nor number.
func newRecord(in chart.Input, r *chart.Rendering, note Note) *Record {
	var manifest strings.Builder
	for _, o := range r.Objects {
		fmt.Fprintf(&manifest, "---\n# Source: %s\n%s", o.File, o.Text)
	}
	rec := &Record{Note: &note, Release: &helmrelease.Release{
		Name: in.Release, Namespace: in.Namespace, Chart: r.Enabled, Config: in.Values, Manifest: manifest.String(),
		Info: &helmrelease.Info{Notes: r.Notes}, ApplyMethod: string(helmrelease.ApplyMethodServerSideApply),
	}}
	note.Format = 1
	if r.Random || r.Looked || len(note.GeneratedIn) > 0 {
		note.Format = NoteFormat
	}
	for _, o := range slices.Concat(r.Hooks, r.Tests) {
		// The record's copy is told how the hook went.
		rec.Hooks = append(rec.Hooks, new(*o.Hook))
	}
	return rec
}

// RecordSize returns how many bytes a rendering's record takes, or less if that is sure to fit in MaxRecord.
func RecordSize(in chart.Input, r *chart.Rendering) (int, error) {
	size := 0
	for _, o := range slices.Concat(r.Objects, r.Hooks, r.Tests) {
		size += len(o.Text)
	}
	for _, f := range in.Chart.Raw {
		size += len(f.Data)
	}
	values, err := json.Marshal(in.Values)
	size += len(values)
	// Base64 grows files by a third, and then the whole record by a third again.
	if err != nil || 2*size < MaxRecord {
		return size, err
	}
	encoded, err := newRecord(in, r, Note{}).encode()
	return len(encoded), err
}

func (r *Record) encode() ([]byte, error) {
	stored := *r.Release
	if r.Note != nil {
		note, err := json.Marshal(r.Note)
		if err != nil {
			return nil, err
		}
		files := filter(r.Chart.Files, func(f *common.File) bool { return f.Name != noteFile })
		stored.Chart = &helmchart.Chart{
			Metadata: r.Chart.Metadata, Lock: r.Chart.Lock, Templates: r.Chart.Templates, Values: r.Chart.Values, Schema: r.Chart.Schema,
			Files: append(files, &common.File{Name: noteFile, Data: note}),
		}
	}
	data, err := json.Marshal(&stored)
	if err != nil {
		return nil, err
	}
	// Helm always compresses hardest, which takes several times as long and is seldom needed.
	var encoded bytes.Buffer
	for _, level := range []int{gzip.BestSpeed, gzip.DefaultCompression, gzip.BestCompression} {
		encoded.Reset()
		text := base64.NewEncoder(base64.StdEncoding, &encoded)
		// The levels are valid, and writing to memory cannot fail.
		zipped, _ := gzip.NewWriterLevel(text, level)
		_, _ = zipped.Write(data)
		_, _ = zipped.Close(), text.Close()
		if encoded.Len() <= MaxRecord {
			break
		}
	}
	return encoded.Bytes(), nil
}

func decodeRecord(encoded io.Reader) (*Record, error) {
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, encoded))
	if err != nil {
		return nil, err
	}
	r := &Record{}
	if err := json.NewDecoder(zipped).Decode(&r.Release); err != nil {
		return nil, err
	}
	if r.Release == nil || r.Info == nil || r.Chart == nil || r.Chart.Metadata == nil {
		return nil, io.ErrUnexpectedEOF
	}
	for _, f := range r.Chart.Files {
		if f.Name == noteFile {
			if err := json.Unmarshal(f.Data, &r.Note); err != nil {
				return nil, err
			}
		}
	}
	if r.Note != nil && r.Note.Format > NoteFormat {
		return nil, fmt.Errorf("a newer Slipway wrote it, in format %d; use that one", r.Note.Format)
	}
	return r, nil
}

// Ours reports whether Slipway itself wrote this revision.
func (r *Record) Ours() bool { return r.Note != nil && r.Note.Revision == r.Version }

// Stored returns the objects and hooks of a record, each with the namespace that it went to.
func (r *Manager) Stored(record *Record) (objects, hooks []*chart.Object, err error) {
	objects, err = r.Parser.Parse("", record.Manifest)
	if err != nil {
		return nil, nil, fmt.Errorf("read the manifest of release %s/%s: %w", record.Namespace, record.Name, err)
	}
	for _, hook := range record.Hooks {
		parsed, err := r.Parser.Parse(hook.Path, hook.Manifest)
		if err != nil {
			return nil, nil, fmt.Errorf("read the hooks of release %s/%s: %w", record.Namespace, record.Name, err)
		}
		hooks = append(hooks, parsed...)
	}
	all := slices.Concat(objects, hooks)
	chart.Settle(all, record.Namespace, r.Kinds.With(chart.Defined(all)...))
	return chart.Distinct(objects), hooks, nil
}
