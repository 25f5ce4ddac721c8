eksObjects:
  - {kind: DaemonSet, name: eks-pod-identity-agent, optionalWith: daemonsets}
