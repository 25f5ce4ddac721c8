description: Routes Service addresses to pods on each node
homepage: https://docs.aws.amazon.com/eks/latest/userguide/managing-kube-proxy.html
inAutoMode: true
roles: [core]
eks: {name: kube-proxy, beforeNodes: true}
duties: [proxy]
namespace: kube-system
