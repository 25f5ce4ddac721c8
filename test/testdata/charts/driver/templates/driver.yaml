apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
{{- if .Values.volumes }}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk.example.com}
spec: {attachRequired: false}
{{- end }}
{{- if .Values.ingress }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec: {controller: example.com/edge}
{{- end }}
