package model_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Every object of the neighbours has one of these words in its name.
const (
	secondOwner    = "second"
	foreignRelease = "foreign"
)

const (
	// planted starts the value of the blueprint's secret.
	planted     = "planted-secret-value"
	usersLedger = "mine"
	claims      = "persistentvolumeclaims"
)

// Some kinds of violation.
const (
	lostHookClaim     = "a hook's claim was lost"
	lostSetClaim      = "a StatefulSet's claim was lost"
	remadeMovedObject = "a moved object was deleted"
)

type violation struct{ kind, detail string }

func (v *violation) Error() string { return v.kind + ": " + v.detail }

type object struct {
	kind            schema.GroupVersionResource
	namespace, name string
}

func isNeighbours(name string) bool {
	return strings.Contains(name, secondOwner) || strings.Contains(name, foreignRelease)
}

// check holds the cluster and the last output to the invariants.
func (s *sequence) check() error {
	for _, invariant := range []func() error{s.checkData, s.checkPasswords, s.checkMoved, s.checkWrites, s.checkOutput} {
		if err := invariant(); err != nil {
			return err
		}
	}
	return nil
}

// data returns the UIDs of the sequence's claims, volumes, CRD and custom objects that are not being deleted.
func (s *sequence) data() (map[object]types.UID, error) {
	found := map[object]types.UID{}
	for _, kind := range []schema.GroupVersionResource{
		resource("", claims), resource("", "persistentvolumes"), resource("apiextensions.k8s.io", "customresourcedefinitions"), resource(s.group, "ledgers"),
	} {
		items, err := s.list(s.ctx, kind, "")
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		for _, item := range items {
			namespace, _, _ := unstructured.NestedString(item.Object, "spec", "claimRef", "namespace")
			namespace = strings.TrimSuffix(namespace+item.GetNamespace(), "-b")
			if item.GetDeletionTimestamp() == nil && (namespace == s.name || strings.HasSuffix(item.GetName(), "."+s.group)) {
				found[object{kind, item.GetNamespace(), item.GetName()}] = item.GetUID()
			}
		}
	}
	return found, nil
}

// checkData demands that data which has once been seen is still there, with its UID. Claims come first, as their loss explains a volume's.
func (s *sequence) checkData() error {
	now, err := s.data()
	if err != nil {
		return err
	}
	var lost *violation
	for o, uid := range s.lasting {
		if now[o] == uid {
			continue
		}
		lost = &violation{"data was lost", fmt.Sprintf("%s %s/%s\n%s", o.kind.Resource, o.namespace, o.name, s.output)}
		switch {
		case o.kind.Resource == claims && o.name == store:
			lost.kind = lostHookClaim
			return lost
		case o.kind.Resource == claims && strings.HasPrefix(o.name, "data-"+database):
			lost.kind = lostSetClaim
			return lost
		}
	}
	if lost != nil {
		return lost
	}
	// The blueprint's own Ledger is data only once it owns a claim, which is when the user's appears.
	if now[object{resource(s.group, "ledgers"), s.name, usersLedger}] != "" {
		maps.Copy(s.lasting, now)
	}
	return nil
}

func (s *sequence) movedUID() (types.UID, error) {
	live, err := s.objects.Resource(resource("apps", "deployments")).Namespace(s.name).Get(s.ctx, "moved", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return live.GetUID(), nil
}

func (s *sequence) checkMoved() error {
	uid, err := s.movedUID()
	if err == nil && s.moved != "" && uid != s.moved {
		return &violation{remadeMovedObject, s.output}
	}
	return err
}

// noteMoved follows a successful up, after which the Deployment exists just if the blueprint has it.
func (s *sequence) noteMoved() (err error) {
	s.moved, err = s.movedUID()
	if wanted := !s.design.addon(s.design.holder).absent; err == nil && wanted != (s.moved != "") {
		return &violation{"the moved object was left behind or not made", s.output}
	}
	return err
}

// checkWrites demands that nothing of the neighbours' or the user's has been written.
func (s *sequence) checkWrites() error {
	writes, err := s.sandbox.Writes(s.ctx, contextName)
	if err != nil {
		return err
	}
	fresh := writes[s.audited:]
	s.audited = len(writes)
	for _, w := range fresh {
		if len(s.lasting) > 0 && w.Namespace == s.name && (isNeighbours(w.Name) || w.Name == usersLedger) {
			return &violation{"something foreign was written", fmt.Sprintf("%s %s %s\n%s", w.Verb, w.Resource, w.Name, s.output)}
		}
	}
	return nil
}

func (s *sequence) checkOutput() error {
	if strings.Contains(s.output, planted) || strings.Contains(s.output, base64.StdEncoding.EncodeToString([]byte(planted[:18]))) {
		return &violation{"the secret was printed", s.output}
	}
	return nil
}

// checkOnlyOthersRemain follows down --delete-data.
func (s *sequence) checkOnlyOthersRemain() error {
	now, err := s.data()
	if err != nil {
		return err
	}
	for o, uid := range s.lasting {
		switch {
		case o.kind.Resource == "persistentvolumes":
		case isNeighbours(o.name) && now[o] != uid:
			return &violation{"deleting data took a neighbour's", o.name + "\n" + s.output}
		case !isNeighbours(o.name) && now[o] != "":
			return &violation{"deleting data left some", o.name + "\n" + s.output}
		}
	}
	for _, namespace := range []string{s.name, s.name + "-b"} {
		if left, err := s.secret(namespace); err != nil || left != nil && !s.released {
			return errors.Join(err, &violation{"deleting data left its password", s.output})
		}
	}
	// The user's objects go with their CRD.
	writes, err := s.sandbox.Writes(s.ctx, contextName)
	for _, w := range writes[min(s.audited, len(writes)):] {
		if w.Namespace == s.name && isNeighbours(w.Name) {
			return &violation{"something foreign was written", fmt.Sprintf("%s %s %s\n%s", w.Verb, w.Resource, w.Name, s.output)}
		}
	}
	return err
}
