# The three ways for a pod to get an IAM role. ARNs and hosts follow the region's partition, here China's.
apiVersion: slipway.dev/v1
kind: Blueprint
name: identity

cluster:
  region: cn-north-1
  version: "1.36"
  iam: {path: /eks/, permissionsBoundary: WorkloadBoundary}
  nodeGroups:
    main: {}

addons:
  # Pod Identity, with the catalog's policy: the default.
  aws-ebs-csi-driver:
  # IRSA on request.
  aws-efs-csi-driver:
    options: {fileSystemId: fs-0123456789abcdef0}
    identity: {irsa: true}
  # A role that exists already, and is never changed.
  container-insights:
    identity: {role: "arn:${{ cluster.partition }}:iam::${{ cluster.account }}:role/Observability"}
  # An add-on of your own, with a policy of its own.
  reports:
    manifests: [../fargate/reports.yaml]
    identity:
      serviceAccount: reports
      policy:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: ["s3:GetObject"], Resource: ["arn:${{ cluster.partition }}:s3:::reports/*"]}
