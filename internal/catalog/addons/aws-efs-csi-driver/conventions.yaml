eksObjects:
  - {kind: Deployment, name: efs-csi-controller, replicas: 2, replicasFrom: controller.replicaCount, optionalWith: controller.create}
  - {kind: DaemonSet, name: efs-csi-node}
