eksObjects:
  - {kind: Deployment, name: snapshot-controller, replicas: 2, replicasFrom: replicaCount}
