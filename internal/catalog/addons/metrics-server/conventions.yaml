eksObjects:
  - {kind: Deployment, name: metrics-server, replicas: 2, replicasFrom: replicas}
  - {kind: Service, name: metrics-server}
