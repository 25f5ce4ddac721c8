eksObjects:
  - {kind: Deployment, name: coredns, replicas: 2, replicasFrom: replicaCount}
  - {kind: Service, name: kube-dns}
  - {kind: PodDisruptionBudget, name: coredns, optionalWith: podDisruptionBudget.enabled}
  - {kind: ClusterRole, name: "system:coredns", optional: true}
