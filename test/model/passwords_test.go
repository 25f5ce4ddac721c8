package model_test

import (
	"encoding/base64"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// secret returns the keys of the database's Secret, or nil if there is none.
func (s *sequence) secret(namespace string) (map[string]string, error) {
	live, err := s.objects.Resource(resource("", "secrets")).Namespace(namespace).Get(s.ctx, database, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, _, err := unstructured.NestedStringMap(live.Object, "data")
	for key, encoded := range data {
		text, _ := base64.StdEncoding.DecodeString(encoded)
		data[key] = string(text)
	}
	return data, err
}

// checkPasswords demands that a generated value never changes or goes once there is data, that it is the same
// wherever it stands, that it serves one purpose, and that it is never printed.
func (s *sequence) checkPasswords() error {
	if s.released {
		return nil
	}
	for _, namespace := range []string{s.name, s.name + "-b"} {
		data, err := s.secret(namespace)
		if err != nil {
			return err
		}
		if data != nil && !strings.Contains(data["url"], ":"+data["password"]+"@") {
			return &violation{"a URL has another password", s.output}
		}
		hasData := s.lasting[object{resource("", claims), namespace, "data-" + database + "-0"}] != ""
		for _, key := range []string{"password", "guest"} {
			if err := s.checkPassword(namespace+"/"+key, data[key], hasData); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sequence) checkPassword(place, value string, hasData bool) error {
	// A rollback takes the guest away again, with the revision that brought it.
	if value == "" && strings.HasSuffix(place, "/guest") {
		delete(s.passwords, place)
	}
	for other, known := range s.passwords {
		switch {
		case other == place && known != value:
			return &violation{"a generated value changed", fmt.Sprintf("%s\n%s", place, s.output)}
		case other != place && known == value:
			return &violation{"a generated value is used for two things", fmt.Sprintf("%s and %s\n%s", place, other, s.output)}
		case strings.Contains(s.output, known):
			return &violation{"a generated value was printed", s.output}
		}
	}
	if hasData && value != "" {
		s.passwords[place] = value
	}
	return nil
}
