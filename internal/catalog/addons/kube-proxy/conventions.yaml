eksObjects:
  - {kind: DaemonSet, name: kube-proxy}
