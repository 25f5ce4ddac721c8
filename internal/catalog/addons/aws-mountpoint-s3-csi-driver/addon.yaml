description: Mounts S3 buckets as volumes
homepage: https://github.com/awslabs/mountpoint-s3-csi-driver
options:
  buckets:
    type: list
    description: The buckets that pods may mount
    required: true
    pattern: '[a-z0-9][a-z0-9.-]+'
  readOnly: {type: bool, description: Allow no writes, default: false}
example:
  options: {buckets: [training-data]}
eks: {name: aws-mountpoint-s3-csi-driver}
duties: [volumes/s3.csi.aws.com]
namespace: kube-system
values:
  node: {tolerateAllTaints: true}
placement:
  nodeSelector: [controller.nodeSelector]
  tolerations: [controller.tolerations]
  keepTolerations: [{key: CriticalAddonsOnly, operator: Exists}]
identity:
  serviceAccount: s3-csi-driver-sa
  policy: policy.json
