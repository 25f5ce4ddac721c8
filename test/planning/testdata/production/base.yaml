apiVersion: slipway.dev/v1
kind: Blueprint
vars:
  domain: example.com
cluster:
  region: eu-west-1
  version: "1.36"
  deletionProtection: true
  publicAccessCidrs: [203.0.113.0/24]
  logs: {retentionDays: 365}
  nodeGroups:
    system:
      instanceTypes: [m6i.xlarge]
      desired: 2
      labels: {role: system}
  nodePools:
    general:
      capacityTypes: [SPOT, ON_DEMAND]
placement:
  nodeSelector: {role: system}
addons:
  metrics-server: {eks: true}
  aws-ebs-csi-driver:
  aws-load-balancer-controller:
  ledgers: {chart: ./charts/operator}
  shop:
    chart: ./charts/web
    values: {note: "${{ vars.domain }}"}
  aws-efs-csi-driver:
    options: {fileSystemId: fs-0123456789abcdef0}
teams:
  payments:
    namespaces: [payments]
    members:
      - {group: payments, role: edit}
    podSecurity: restricted
  search:
    namespaces: [search]
    podSecurity: restricted
