bridgeName: argocd
