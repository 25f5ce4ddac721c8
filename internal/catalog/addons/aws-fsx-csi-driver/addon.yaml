description: FSx for Lustre file systems for claims
homepage: https://github.com/kubernetes-sigs/aws-fsx-csi-driver
options:
  buckets:
    type: list
    description: S3 buckets that file systems may import from and export to
    pattern: '[a-z0-9][a-z0-9.-]+'
example:
  options: {buckets: [training-data]}
roles: [volume-driver]
eks: {name: aws-fsx-csi-driver}
duties: [volumes/fsx.csi.aws.com]
namespace: kube-system
placement:
  nodeSelector: [controller.nodeSelector]
  tolerations: [controller.tolerations]
  keepTolerations:
    - {effect: NoExecute, operator: Exists, tolerationSeconds: 300}
identity:
  serviceAccount: fsx-csi-controller-sa
  policy: policy.json
endpoints: [fsx]
