description: Cilium's network policy and Hubble, chained to the VPC CNI
homepage: https://cilium.io
note: >-
  A pod that starts before Cilium's agent, as on a new node, has no policy until it is restarted.
  Without restartPods, restart such pods yourself, or give the nodes the taint node.cilium.io/agent-not-ready.
conflicts: [calico]
options:
  restartPods:
    type: bool
    description: >-
      Let the operator delete, one at a time, the pods that started before the agent.
      It is on in a cluster that Slipway makes, unless that has Windows or Auto Mode nodes, whose pods it would delete for ever
chart:
  name: cilium
  repository: https://helm.cilium.io
  version: 1.20.0
  fits: ">=1.20.0 <2.0.0"
  tested: 1.20.0
namespace: kube-system
provides: [cilium.io]
duties: [network/cilium]
runtimeKinds:
  - cilium.io/v2/CiliumClusterwideNetworkPolicy
  - cilium.io/v2/CiliumNetworkPolicy
wiring:
  - when: {cluster.kind: managed}
    values: &on-eks
      cni: {chainingMode: aws-cni, exclusive: false}
      enableIPv4Masquerade: false
      routingMode: native
  - when: {cluster.kind: existing}
    values: *on-eks
  - when: {options.restartPods: "", cluster.kind: managed, cluster.windows: "false", cluster.autoMode: "false", cluster.fargate: "false"}
    values: {operator: {unmanagedPodWatcher: {selector: ""}}}
  - when: {options.restartPods: "", cluster.kind: managed, cluster.windows: "false", cluster.autoMode: "false", cluster.fargate: "true"}
    # No agent runs on Fargate. The chart does not quote the selector, and YAML takes a bare ! for a tag.
    values: &all-but-fargate {operator: {unmanagedPodWatcher: {selector: '"!eks.amazonaws.com/fargate-profile"'}}}
  - when: {options.restartPods: "true"}
    values: *all-but-fargate
# The agent and Envoy tolerate every taint already.
placement:
  nodeSelector: [operator.nodeSelector, hubble.relay.nodeSelector, hubble.ui.nodeSelector]
  tolerations: [operator.tolerations, hubble.relay.tolerations, hubble.ui.tolerations]
images:
  image.repository: quay.io/cilium/cilium
  envoy.image.repository: quay.io/cilium/cilium-envoy
  operator.image.repository: quay.io/cilium/operator
  hubble.relay.image.repository: quay.io/cilium/hubble-relay
ignore:
  - {kind: Secret, name: cilium-ca, jsonPointers: [/data]}
  - {kind: Secret, name: hubble-server-certs, jsonPointers: [/data]}
lookup: handled
