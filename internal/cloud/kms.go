package cloud

import (
	"context"
	"slices"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	kmstypes "github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/eks-slipway/slipway/internal/graph"
)

const (
	// createKey is the value of cluster.kmsKey that asks for a key of our own.
	createKey = "create"
	kmsKey    = "kms-key"
	// keyGraceDays is how long a deleted key can be brought back. It is the least that KMS allows.
	keyGraceDays = 7
)

type keyInfo struct{ aliased, rotates bool }

func (s *State) keyAlias() string { return "alias/" + awsName(s.b, kmsKey) }

func toKMSTags(t tags) []kmstypes.Tag {
	return tagList(t, func(k, v *string) kmstypes.Tag { return kmstypes.Tag{TagKey: k, TagValue: v} })
}

// findKey goes by the alias, and failing that looks at every key: a run may have died between making the two.
func (s *State) findKey(ctx context.Context) (*live[keyInfo], error) {
	if l, err := s.readKey(ctx, s.keyAlias()); l != nil || err != nil || s.cluster != nil && s.b.Cluster.KMSKey != createKey {
		return l, err
	}
	keys, err := pages(ctx, kms.NewListKeysPaginator(s.kms, &kms.ListKeysInput{}), func(o *kms.ListKeysOutput) []kmstypes.KeyListEntry { return o.Keys })
	if err != nil {
		return nil, s.ignoreDeniedKMS(err)
	}
	all, err := findEach(ctx, keys, func(ctx context.Context, key kmstypes.KeyListEntry) (*live[keyInfo], error) {
		l, err := s.readKey(ctx, *key.KeyId)
		if denied(err) {
			return nil, nil
		}
		return l, err
	})
	return byKey(all, kmsKey), err
}

// ignoreDeniedKMS forgives the lack of KMS permissions in a blueprint that asks for no key.
func (s *State) ignoreDeniedKMS(err error) error {
	if denied(err) && s.b.Cluster.KMSKey != createKey {
		return nil
	}
	return err
}

// readKey returns nil for a key that is not ours, or whose deletion is scheduled.
func (s *State) readKey(ctx context.Context, name string) (*live[keyInfo], error) {
	out, err := s.kms.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &name})
	if err != nil {
		return nil, s.ignoreDeniedKMS(ignoreMissing(err))
	}
	if out.KeyMetadata.KeyState == kmstypes.KeyStatePendingDeletion || out.KeyMetadata.KeyManager == kmstypes.KeyManagerTypeAws {
		return nil, nil
	}
	id := out.KeyMetadata.KeyId
	list, err := pages(ctx, kms.NewListResourceTagsPaginator(s.kms, &kms.ListResourceTagsInput{KeyId: id}),
		func(o *kms.ListResourceTagsOutput) []kmstypes.Tag { return o.Tags })
	t := tagMap(list, func(t kmstypes.Tag) (*string, *string) { return t.TagKey, t.TagValue })
	if !s.owns(t) {
		return nil, err
	}
	rotation, err := s.kms.GetKeyRotationStatus(ctx, &kms.GetKeyRotationStatusInput{KeyId: id})
	if err != nil {
		return nil, err
	}
	v := keyInfo{aliased: name == s.keyAlias(), rotates: rotation.KeyRotationEnabled}
	remove := request(s.kms.ScheduleKeyDeletion, kms.ScheduleKeyDeletionInput{KeyId: id, PendingWindowInDays: int32p(keyGraceDays)}, "KMSInvalidStateException")
	if v.aliased {
		remove = inTurn(unlessGone(request(s.kms.DeleteAlias, kms.DeleteAliasInput{AliasName: &name})), remove)
	}
	return &live[keyInfo]{object{
		resourceType: typeKey, id: *out.KeyMetadata.Arn, tags: t,
		tag: func(t tags) task {
			return request(s.kms.TagResource, kms.TagResourceInput{KeyId: id, Tags: toKMSTags(t)})
		},
		untag: func(keys []string) task {
			return request(s.kms.UntagResource, kms.UntagResourceInput{KeyId: id, TagKeys: keys})
		},
		remove: deleteNow(remove),
	}, v}, nil
}

func (p *planner) planKey() []*graph.Step {
	usesKey := func(c ekstypes.EncryptionConfig) bool { return deref(deref(c.Provider).KeyArn) == p.key.id }
	// Deleting the key of a cluster that exists ruins it for good, whatever the blueprint now says.
	if p.key != nil && (p.key.id == p.b.Cluster.KMSKey || slices.ContainsFunc(deref(p.cluster).v.EncryptionConfig, usesKey)) {
		p.claim(&p.key.object)
	}
	if p.b.Cluster.KMSKey != createKey {
		return nil
	}
	step := decide(p, resource[keyInfo]{
		key: kmsKey, what: "the KMS key for secrets", observed: p.key, find: p.findKey,
		fields: slices.Concat(added("alias", p.keyAlias()), added("rotation", true)),
		create: func(ctx context.Context, t tags) error {
			return errOf(p.kms.CreateKey(ctx, &kms.CreateKeyInput{Description: new("Secrets of EKS cluster " + p.b.Name), Tags: toKMSTags(t)},
				func(o *kms.Options) { o.Retryer = atMostOnce(o.Retryer) }))
		},
		compare: func(l *live[keyInfo]) ([]edit, error) {
			alias := request(p.kms.CreateAlias, kms.CreateAliasInput{AliasName: new(p.keyAlias()), TargetKeyId: &l.id}, "AlreadyExistsException")
			rotate := request(p.kms.EnableKeyRotation, kms.EnableKeyRotationInput{KeyId: &l.id})
			edits := editIf(nil, changed("alias", l.v.aliased, true), alias)
			return editIf(edits, changed("rotation", l.v.rotates, true), rotate), nil
		},
	})
	step.Need(graph.AWS.ID(clusterRole), "the role tells a later run to look for the key")
	return []*graph.Step{step}
}

// wantedKey is the ARN of the key for secrets, or "" for none.
func (p *planner) wantedKey() string {
	if p.b.Cluster.KMSKey == createKey {
		return p.id(kmsKey)
	}
	return p.b.Cluster.KMSKey
}

func (p *planner) encryption() []ekstypes.EncryptionConfig {
	if arn := p.wantedKey(); arn != "" {
		return []ekstypes.EncryptionConfig{{Provider: &ekstypes.Provider{KeyArn: &arn}, Resources: []string{"secrets"}}}
	}
	return nil
}
