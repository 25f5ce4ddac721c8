eksObjects:
  - {kind: Deployment, name: ebs-csi-controller, replicas: 2, replicasFrom: controller.replicaCount, optionalWith: nodeComponentOnly}
  - {kind: DaemonSet, name: ebs-csi-node, optionalWith: node.enableLinux}
