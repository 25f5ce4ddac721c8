eksObjects:
  - {kind: Deployment, name: fsx-csi-controller, replicas: 2, replicasFrom: controller.replicaCount}
  - {kind: DaemonSet, name: fsx-csi-node}
