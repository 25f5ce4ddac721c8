package kube

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

// watchSeconds has the server end a watch before requestTimeout breaks it.
const watchSeconds = "50"

func named(ref Ref) Query { return Query{Fields: "metadata.name=" + ref.Name} }

func resourceVersion(object map[string]any) string {
	return Text(object, "metadata", "resourceVersion")
}

// watch passes on the changes after a resource version, until seen has had enough or the connection ends.
// With no version it starts with the objects as they are. It takes no slot, since it is mostly idle.
func (c *Client) watch(ctx context.Context, kind Ref, query Query, version string, seen func(watch.EventType, map[string]any) (enough bool)) error {
	request, err := c.request(ctx, c.selecting(query), kind, false)
	if err != nil {
		return err
	}
	request = request.Param("watch", "true").Param("allowWatchBookmarks", "true").Param("timeoutSeconds", watchSeconds)
	stream, err := request.Param("resourceVersion", version).Watch(ctx)
	if err != nil {
		return err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		if event.Type == watch.Error {
			// Any other error here is a broken connection.
			if err := apierrors.FromObject(event.Object); historyLost(err) {
				return err
			}
			return nil
		}
		object, isObject := event.Object.(*unstructured.Unstructured)
		if isObject && seen(event.Type, object.Object) {
			return nil
		}
	}
	return nil
}

func historyLost(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// run is what is known of a Job or a Pod that is being followed.
type run struct {
	mu sync.Mutex
	// last is the newest state that was seen, which outlasts the object.
	last map[string]any
	gone bool
	// err is why the newest attempt to look failed.
	err error
}

func (r *run) state() (last map[string]any, gone bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last, r.gone, r.err
}

// over reports whether there is no more to learn.
func (r *run) over() bool {
	last, gone, _ := r.state()
	outcome := Finished(last)
	return gone || outcome.Ready || outcome.Failed
}

// see takes a state of the object with the run's name, or nil if there is none.
func (r *run) see(object map[string]any, deleted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	same := UID(object) == UID(r.last)
	if same {
		r.last = object
	}
	r.gone = deleted || !same
}

func (r *run) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = err
}

// follow keeps a run up to date until it is over. Each watch resumes where the one before it ended, so no state is missed.
func (c *Client) follow(ctx context.Context, r *run) {
	first, _, _ := r.state()
	ref, version := RefOf(first), resourceVersion(first)
	// The waiter reads the error from the run.
	_ = Poll(ctx, func() (bool, error) {
		r.fail(nil)
		err := c.watch(ctx, ref.collection(), named(ref), version, func(event watch.EventType, object map[string]any) bool {
			version = resourceVersion(object)
			if event != watch.Bookmark {
				r.see(object, event == watch.Deleted)
			}
			return r.over()
		})
		if historyLost(err) || apierrors.IsForbidden(err) {
			version, err = c.catchUp(ctx, r, ref, version)
		}
		if ctx.Err() == nil {
			r.fail(err)
		}
		return r.over() || err != nil && !Transient(err), nil
	})
}

// catchUp reads a run's present state, and returns the version to watch from.
// That is a list's, since an object's own may be older than the server's history.
func (c *Client) catchUp(ctx context.Context, r *run, ref Ref, version string) (string, error) {
	list, err := c.send(ctx, c.selecting(named(ref)), ref.collection(), false)
	if err != nil {
		return version, err
	}
	var object map[string]any
	for _, object = range Items(list, "items") {
		object["apiVersion"], object["kind"] = ref.APIVersion, ref.Kind
	}
	r.see(object, false)
	return resourceVersion(list), nil
}
