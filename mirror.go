package slipway

import (
	"context"

	"github.com/eks-slipway/slipway/blueprint"
	"github.com/eks-slipway/slipway/internal/inspect"
	"github.com/eks-slipway/slipway/internal/session"
)

// Mirror saves a blueprint's published charts in a folder that can then be one of Options.Charts,
// and returns the files. It takes them from their own repositories, and not from the blueprint's mirror.
func Mirror(ctx context.Context, b *blueprint.Blueprint, dir string, o Options) ([]string, error) {
	return in(ctx, b, o, func(ctx context.Context, s *session.Session) ([]string, error) { return inspect.Mirror(ctx, s, dir) })
}

// ImageList is the result of [Images]. Its report names what the mirror does not reach, and what cannot be listed.
type ImageList struct {
	Report
	Images []Image `json:"images"`
}

// Image is a container image.
type Image struct {
	// Name is what the cluster pulls.
	Name string `json:"name"`
	// Source is the image that must be copied to Name, for one that the blueprint's mirror has moved.
	Source string   `json:"source,omitempty"`
	Addons []string `json:"addons"`
}

// Images returns the images of a blueprint's pods and hooks, and those that its add-ons hand to operators.
func Images(ctx context.Context, b *blueprint.Blueprint, o Options) (*ImageList, error) {
	return in(ctx, b, o, func(ctx context.Context, s *session.Session) (*ImageList, error) {
		found, findings, notes, err := inspect.Images(ctx, s)
		if err != nil {
			return nil, err
		}
		list := &ImageList{Report: Report{findings, notes}}
		for _, image := range found {
			list.Images = append(list.Images, Image(image))
		}
		return list, nil
	})
}
