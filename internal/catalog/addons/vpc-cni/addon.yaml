description: Pod networking with addresses from the VPC
homepage: https://github.com/aws/amazon-vpc-cni-k8s
note: Its network policies do not reach pods on Fargate or Windows, and are not reliable for pods that have no owner.
inAutoMode: true
roles: [core]
options:
  networkPolicy: {type: bool, description: Enforce NetworkPolicy objects}
eks: {name: vpc-cni, beforeNodes: true}
duties: [network/vpc-cni]
namespace: kube-system
provides: [crd.k8s.amazonaws.com]
runtimeKinds: [crd.k8s.amazonaws.com/v1alpha1/ENIConfig]
wiring:
  - when: {options.networkPolicy: "true"}
    values: {enableNetworkPolicy: "true"}
  - when: {cluster.prefixDelegation: "true"}
    values: {env: {ENABLE_PREFIX_DELEGATION: "true", WARM_PREFIX_TARGET: "1"}}
  - when: {cluster.windows: "true"}
    values: {enableWindowsIpam: "true"}
  # Calico would otherwise learn a pod's address from the kubelet, and enforce its policy late.
  - when: {addons.calico: "true"}
    values: {env: {ANNOTATE_POD_IP: "true"}}
clashes:
  - {value: enableNetworkPolicy, with: calico, reason: both would enforce the same network policies}
identity:
  serviceAccount: aws-node
  policies: [AmazonEKS_CNI_Policy]
  policy: policy.json
endpoints: [ec2]
