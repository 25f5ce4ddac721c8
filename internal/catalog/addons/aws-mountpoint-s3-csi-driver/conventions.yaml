eksObjects:
  - {kind: Deployment, name: s3-csi-controller, optional: true}
  - {kind: DaemonSet, name: s3-csi-node}
