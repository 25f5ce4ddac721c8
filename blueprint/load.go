package blueprint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eks-slipway/slipway/diag"
	"github.com/eks-slipway/slipway/internal/expr"
	"github.com/eks-slipway/slipway/internal/yamldoc"
)

const maxFiles = 100

// Load reads a blueprint and the files that it extends. Problems in them are returned as diag.Findings.
func Load(ctx context.Context, path string) (*Blueprint, error) {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		return nil, diag.Findings{diag.Errorf(diag.InvalidBlueprint, diag.Position{File: path}, "there is no such file").
			WithFix(`name the blueprint with -f FILE, or write one with "slipway init"`)}
	}
	var l loader
	if err := l.read(ctx, path, diag.Position{File: path}); err != nil {
		return nil, err
	}
	return l.blueprint()
}

// LoadLenient is Load that passes over unknown fields, or reads them as the known ones that they resemble.
// Its result is a guess: it serves to find what else is wrong with a blueprint, and must never be applied.
func LoadLenient(ctx context.Context, path string) (*Blueprint, error) {
	l := loader{lenient: true}
	if err := l.read(ctx, path, diag.Position{File: path}); err != nil {
		return nil, err
	}
	return l.blueprint()
}

// Parse is Load for a blueprint that is already in memory. Paths in it are relative to file.
func Parse(ctx context.Context, file string, data []byte) (*Blueprint, error) {
	doc, err := yamldoc.Parse(file, data)
	if err != nil {
		return nil, err
	}
	var l loader
	if err := l.add(ctx, doc); err != nil {
		return nil, err
	}
	return l.blueprint()
}

type loader struct {
	// docs are the files, bases first. One that is reached twice counts once, so that its "+" keys append once.
	docs       []*yamldoc.Node
	open, done []os.FileInfo
	// own holds, by ADDON or ADDON/COMPONENT, the entries whose values count as the top file's wherever they are.
	own map[string]*yamldoc.Node
	// calls is how many of the last docs are a builder's calls, which together stand for one file.
	calls   int
	lenient bool
}

func (l *loader) read(ctx context.Context, path string, from diag.Position) error {
	docs, err := yamldoc.ReadFile(ctx, path, from)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	same := func(other os.FileInfo) bool { return os.SameFile(info, other) }
	switch {
	case slices.ContainsFunc(l.open, same):
		return diag.Findings{diag.Errorf(diag.Cycle, from, "%s extends itself, through this line", path).WithFix("remove one of the extends")}
	case slices.ContainsFunc(l.done, same):
		return nil
	case len(l.open)+len(l.done) >= maxFiles:
		return diag.Findings{diag.Errorf(diag.InvalidBlueprint, from, "extends reaches more than the limit of %d files", maxFiles).WithFix("merge some of them")}
	}
	doc, err := yamldoc.One(path, docs)
	if err != nil {
		return err
	}
	l.open = append(l.open, info)
	err = l.add(ctx, doc)
	l.open, l.done = l.open[:len(l.open)-1], append(l.done, info)
	return err
}

func (l *loader) add(ctx context.Context, doc *yamldoc.Node) error {
	if kind := doc.Get("kind"); kind != nil && kind.Text == FleetKind {
		return diag.Findings{diag.Errorf(diag.InvalidBlueprint, kind.Pos, "this is a fleet, where one cluster's blueprint is needed").
			WithFix("name one of its blueprints; only check, plan, status and up take a fleet")}
	}
	// Another kind of file would get a finding for each of its fields.
	for field, want := range map[string]string{"kind": Kind, "apiVersion": APIVersion} {
		if got := doc.Get(field); got != nil && got.Text != want {
			return diag.Findings{diag.Errorf(diag.InvalidBlueprint, got.Pos, "this is not a blueprint that this Slipway can read").
				WithFix("a blueprint starts with \"apiVersion: %s\" and \"kind: %s\"", APIVersion, Kind)}
		}
	}
	if err := l.extend(ctx, doc); err != nil {
		return err
	}
	l.docs = append(l.docs, doc)
	return nil
}

// extend reads the files that go under doc.
func (l *loader) extend(ctx context.Context, doc *yamldoc.Node) error {
	extends := doc.Take("extends")
	if extends == nil {
		return nil
	}
	var bases []string
	if err := yamldoc.Decode(extends, &bases).Err(); err != nil {
		return err
	}
	for _, base := range bases {
		base, err := ownReferences(doc).Text(base)
		if err != nil {
			return diag.Findings{diag.Errorf(diag.InvalidBlueprint, extends.Pos, "extends: %v", err).
				WithFix("%s", fixFor(err, "use only env, and this file's own vars"))}
		}
		if err := l.read(ctx, relativeTo(extends.Pos, base), extends.Pos); err != nil {
			return err
		}
	}
	return nil
}

// ownReferences knows the environment and one file's vars.
func ownReferences(doc *yamldoc.Node) expr.Lookup {
	return func(reference string) (expr.Value, error) {
		n, err := early(doc, reference)
		if err != nil {
			return expr.Value{}, err
		}
		value := expr.Value{Data: n.Value(), Text: n.Text}
		return value, refuseEmpty(reference, value)
	}
}

func relativeTo(at diag.Position, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(at.File), path)
}

func (l *loader) blueprint() (*Blueprint, error) {
	top := l.docs[len(l.docs)-1]
	inherited := map[string][]*yamldoc.Node{}
	warnings := l.settleEntries()
	var root *yamldoc.Node
	for _, doc := range l.docs {
		eachAddon(doc.Get("addons"), "", func(key string, addon *yamldoc.Node) {
			if doc == top || addon == l.own[key] {
				return
			}
			source := &yamldoc.Node{Kind: yamldoc.Map, Pos: addon.Pos}
			for _, field := range []string{"valuesFiles", "values"} {
				if n := addon.Take(field); n != nil {
					source.Set(field, n)
				}
			}
			inherited[key] = append(inherited[key], source)
		})
		root = merge(root, doc)
	}

	decoder := decoderFor(root)
	decoder.Lenient = l.lenient
	b := &Blueprint{root: root, warnings: warnings}
	findings := decoder.Decode(root, b)
	for _, field := range []string{"apiVersion", "kind"} {
		if root.Get(field) == nil {
			findings = append(findings, diag.Errorf(diag.InvalidBlueprint, top.Pos, "%s is missing", field).
				WithFix("start the file with \"apiVersion: %s\" and \"kind: %s\"", APIVersion, Kind))
		}
	}
	var attach func(addons map[string]Addon, prefix string)
	attach = func(addons map[string]Addon, prefix string) {
		for name, addon := range addons {
			for _, n := range inherited[prefix+name] {
				source := valueSource{node: n}
				findings = append(findings, decoder.Decode(n, &source)...)
				addon.inherited = append(addon.inherited, source)
			}
			addons[name] = addon
			attach(addon.Components, prefix+name+"/")
		}
	}
	attach(b.Addons, "")
	if err := findings.Err(); err != nil {
		return nil, err
	}
	return b, nil
}

func decoderFor(root *yamldoc.Node) yamldoc.Decoder {
	return yamldoc.Decoder{Substitute: func(n *yamldoc.Node) (*yamldoc.Node, error) { return substitute(root, n) }, Advise: adviseOnField}
}

// eachAddon writes out the short forms of add-ons and components, and visits each.
func eachAddon(addons *yamldoc.Node, prefix string, visit func(key string, addon *yamldoc.Node)) {
	if addons == nil {
		return
	}
	for _, f := range addons.Fields {
		addon := f.Value
		if addon.Kind == yamldoc.Null || addon.Kind == yamldoc.Map && len(addon.Fields) == 0 {
			*addon = yamldoc.Node{Kind: yamldoc.Scalar, Text: "true", Pos: addon.Pos}
		}
		spellOut(addon, yamldoc.Scalar, "enabled")
		spellOut(addon.Get("identity"), yamldoc.Scalar, "enabled")
		visit(prefix+f.Key.Text, addon)
		eachAddon(addon.Get("components"), prefix+f.Key.Text+"/", visit)
	}
}

// spellOut turns a short form into a map with one field, such as "false" into "{enabled: false}".
func spellOut(n *yamldoc.Node, short yamldoc.Kind, field string) {
	if n != nil && n.Kind == short {
		value := *n
		*n = yamldoc.Node{Kind: yamldoc.Map, Pos: n.Pos}
		n.Set(field, &value)
	}
}

// merge puts one file over another: maps merge, an empty field keeps the base's, null removes it, and all else replaces.
func merge(base, over *yamldoc.Node) *yamldoc.Node {
	if base == nil || base.Kind != yamldoc.Map || over.Kind != yamldoc.Map {
		return over
	}
	base.Pos = over.Pos
	// A search for each key would make a large file slow.
	index := make(map[string]int, len(base.Fields))
	for i, f := range base.Fields {
		index[f.Key.Text] = i
	}
	for _, f := range over.Fields {
		switch i, found := index[f.Key.Text]; {
		case !found:
			base.Fields = append(base.Fields, f)
		case f.Value.Kind != yamldoc.Null:
			base.Fields[i] = yamldoc.Field{Key: f.Key, Value: merge(base.Fields[i].Value, f.Value)}
		case f.Value.Text != "":
			base.Fields[i].Value = nil
		}
	}
	base.Fields = slices.DeleteFunc(base.Fields, func(f yamldoc.Field) bool { return f.Value == nil })
	return base
}

// substitute follows a whole-value reference to vars or env, for a field that cannot hold it as text until Expand.
func substitute(root, n *yamldoc.Node) (*yamldoc.Node, error) {
	for range yamldoc.MaxDepth {
		reference, ok := expr.Whole(n.Text)
		if !ok || !strings.HasPrefix(reference, "vars.") && !strings.HasPrefix(reference, "env.") {
			return n, nil
		}
		next, err := early(root, reference)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(reference, "env.") {
			next.Pos = n.Pos
			return next, nil
		}
		n = next
	}
	return nil, fmt.Errorf("%s refers to itself", n.Text)
}

// early looks up a reference while the files are still being read.
func early(root *yamldoc.Node, reference string) (*yamldoc.Node, error) {
	path := strings.Split(reference, ".")
	if value, ok := os.LookupEnv(path[1]); ok && path[0] == "env" {
		return &yamldoc.Node{Kind: yamldoc.Scalar, Text: value}, nil
	}
	if n := root.Find(path...); path[0] == "vars" && n != nil {
		if n.Kind == yamldoc.Null {
			return nil, fmt.Errorf("%s has no value; fill it in at %s", reference, n.Pos)
		}
		return n, nil
	}
	return nil, fmt.Errorf("%s is not defined", reference)
}
