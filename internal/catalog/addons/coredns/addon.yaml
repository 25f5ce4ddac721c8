description: DNS for Services and pods
homepage: https://coredns.io
inAutoMode: true
roles: [core]
eks: {name: coredns}
duties: [dns]
namespace: kube-system
wiring:
  - when: {cluster.fargateOnly: "true"}
    values: {computeType: Fargate}
placement:
  nodeSelector: [nodeSelector]
  tolerations: [tolerations]
  keepTolerations:
    - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
    - {key: CriticalAddonsOnly, operator: Exists}
