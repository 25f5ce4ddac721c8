package kube

import (
	"context"
)

// User returns the API server's name for the caller. The review that it asks for is not stored.
func (c *Client) User(ctx context.Context) (string, error) {
	review, err := c.object(ctx, c.rest.Post().AbsPath("/apis/authentication.k8s.io/v1/selfsubjectreviews").
		SetHeader("Content-Type", "application/json").Body([]byte(`{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}`)))
	return Text(review, "status", "userInfo", "username"), err
}
