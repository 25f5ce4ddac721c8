volumes: true
ingress: true
