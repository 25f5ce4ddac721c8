description: EFS file systems for claims
homepage: https://github.com/kubernetes-sigs/aws-efs-csi-driver
options:
  fileSystemId:
    type: string
    description: An existing file system, for which it makes the storage class efs
    pattern: 'fs-[0-9a-f]+'
example:
  options: {fileSystemId: fs-0123456789abcdef0}
roles: [volume-driver]
components:
  - name: driver
    eks: {name: aws-efs-csi-driver}
    duties: [volumes/efs.csi.aws.com]
    namespace: kube-system
    placement:
      nodeSelector: [controller.nodeSelector]
      tolerations: [controller.tolerations]
      keepTolerations:
        - {key: CriticalAddonsOnly, operator: Exists}
        - {key: efs.csi.aws.com/agent-not-ready, operator: Exists}
    identity:
      serviceAccount: efs-csi-controller-sa
      policies: [service-role/AmazonEFSCSIDriverPolicy]
    endpoints: [elasticfilesystem]
  - name: storage-class
    manifests: [storage-class.yaml]
    namespace: kube-system
    needs: [aws-efs-csi-driver/driver]
