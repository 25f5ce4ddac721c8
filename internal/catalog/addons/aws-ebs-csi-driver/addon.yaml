description: EBS volumes for claims, with an encrypted gp3 class as the default
homepage: https://github.com/kubernetes-sigs/aws-ebs-csi-driver
inAutoMode: true
roles: [volume-driver]
options:
  defaultClass:
    type: bool
    description: Make gp3 the default storage class. Where another class is the default, the blueprint must say
    default: true
  kmsKeyArns:
    type: list
    description: Customer managed KMS keys that volumes may be encrypted with
    pattern: 'arn:.+'
components:
  - name: driver
    eks: {name: aws-ebs-csi-driver}
    duties: [volumes/ebs.csi.aws.com]
    namespace: kube-system
    after: [snapshot-controller]
    placement:
      nodeSelector: [controller.nodeSelector]
      tolerations: [controller.tolerations]
      keepTolerations:
        - {key: CriticalAddonsOnly, operator: Exists}
        - {effect: NoExecute, operator: Exists, tolerationSeconds: 300}
    identity:
      serviceAccount: ebs-csi-controller-sa
      policies: [AmazonEBSCSIDriverPolicyV2]
      policy: policy.json
    endpoints: [ec2]
  - name: storage-class
    aliases: [ebs-default-storage-class]
    manifests: [storage-class.yaml]
    namespace: kube-system
    needs: [aws-ebs-csi-driver/driver]
