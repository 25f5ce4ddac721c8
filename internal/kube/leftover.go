package kube

import (
	"context"
	"encoding/base64"
	"maps"
	"strings"
)

// Normalize changes a chart's object to the form in which an apply does what the chart means.
func Normalize(object map[string]any) {
	dropShadowed(object)
	if RefOf(object).Is("", "Secret") {
		encodeStringData(object)
	}
}

// encodeStringData does what the server would. A key that is applied as stringData belongs to nobody, and so never goes.
func encodeStringData(secret map[string]any) {
	text := Map(secret, "stringData")
	for key, value := range text {
		// A value of another type is left for the server to refuse.
		if plain, isText := value.(string); isText || value == nil {
			Ensure(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(plain))
			delete(text, key)
		}
	}
	if text != nil && len(text) == 0 {
		delete(secret, "stringData")
	}
	for key, value := range Map(secret, "data") {
		if value == nil {
			Map(secret, "data")[key] = ""
		}
	}
}

// Leftovers are the fields of a live object that have to go and that an apply leaves, since they have no manager.
type Leftovers struct {
	// strategy is the field of spec whose type changes, which forbids the rollingUpdate that the server filled in.
	strategy, strategyType string
	// keys are those of a Secret that were applied as stringData, and are wanted no more.
	keys []string
}

// LeftoversOf finds the leftovers of a manager's apply. want is normalized.
func LeftoversOf(want, live map[string]any, manager string) Leftovers {
	var l Leftovers
	switch ref := RefOf(want); {
	case ref.Is("apps", "Deployment"):
		l.strategy = "strategy"
	case ref.Is("apps", "StatefulSet"):
		l.strategy = "updateStrategy"
	case ref.Is("", "Secret"):
		for field := range Map(appliedEntry(live, manager), "fieldsV1", "f:stringData") {
			key := strings.TrimPrefix(field, "f:")
			if Field(want, "data", key) == nil && Field(live, "data", key) != nil && !filledByOther(live, key) {
				l.keys = append(l.keys, key)
			}
		}
	}
	l.strategyType = Text(want, "spec", l.strategy, "type")
	stopsRolling := l.strategyType != "" && l.strategyType != "RollingUpdate" && Field(want, "spec", l.strategy, "rollingUpdate") == nil
	if !stopsRolling || Field(live, "spec", l.strategy, "rollingUpdate") == nil {
		l.strategy = ""
	}
	return l
}

// Clear removes the leftovers from a live object, and returns it as it then is.
func (c *Client) Clear(ctx context.Context, live map[string]any, l Leftovers, manager string) (map[string]any, error) {
	patch := map[string]any{}
	if l.strategy != "" {
		Ensure(patch, "spec")[l.strategy] = map[string]any{"type": l.strategyType, "rollingUpdate": nil}
	}
	for _, key := range l.keys {
		Ensure(patch, "data")[key] = nil
	}
	if len(patch) == 0 {
		return live, nil
	}
	return c.Patch(ctx, RefOf(live), patch, Write{Manager: manager})
}

// Preview returns what Clear and an apply would come to. A dry run is a single request,
// so dryRun is given an object that the leftovers do not hinder, and they are taken from its result.
func (l Leftovers) Preview(want map[string]any, dryRun func(map[string]any) (map[string]any, error)) (map[string]any, error) {
	if l.strategy != "" {
		spec := maps.Clone(Map(want, "spec"))
		spec[l.strategy] = map[string]any{"type": "RollingUpdate"}
		want = maps.Clone(want)
		want["spec"] = spec
	}
	after, err := dryRun(want)
	if after == nil {
		return nil, err
	}
	if l.strategy != "" {
		Ensure(after, "spec")[l.strategy] = map[string]any{"type": l.strategyType}
	}
	for _, key := range l.keys {
		delete(Map(after, "data"), key)
	}
	return after, err
}
