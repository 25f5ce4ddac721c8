eksObjects:
  - {kind: DaemonSet, name: aws-node}
  - {kind: ConfigMap, name: amazon-vpc-cni, optional: true}
  - {kind: ClusterRole, name: aws-node, optional: true}
