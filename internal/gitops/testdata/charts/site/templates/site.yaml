apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  ports: [{port: 80, targetPort: "http"}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: site.settings
  namespace: {{ .Release.Namespace }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unplaced
---
apiVersion: v1
kind: Pod
metadata:
  name: reader
spec:
  containers: [{name: main, image: "example.com/main:1"}]
  volumes: [{name: settings, configMap: {name: site.settings}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: elsewhere
  namespace: default
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: before
  annotations: {helm.sh/hook: pre-install}
