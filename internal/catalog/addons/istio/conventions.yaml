defaultsKey: _internal_defaults_do_not_set
incidental: [ConfigMap/istio-ca-root-cert, ConfigMap/istio-ca-crl]
injectedImage: auto
# istiod switches its webhooks to Fail once it can answer them.
failurePolicyManager: pilot-discovery
