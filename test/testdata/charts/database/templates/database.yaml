{{- define "password" }}{{ randAlpha 16 }}{{ end }}
{{- $name := .Values.name | default .Release.Name }}
{{- $guest := "" }}
{{- if .Values.guest }}{{ $guest = include "password" . }}{{ end }}
{{- $password := include "password" . }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}}
stringData:
  {{- with $guest }}
  guest: {{ . }}
  {{- end }}
  password: {{ $password }}
  {{- with .Values.host }}
  url: db://owner:{{ $password }}@{{ . }}
  {{- end }}
{{- if .Values.enabled }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}}
spec:
  serviceName: {{ $name }}
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: {{ .Values.whenDeleted }}, whenScaled: {{ .Values.whenScaled }}}
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations: {sandbox.slipway.dev/delay: {{ .Values.delay }}, note: {{ .Values.note | quote }}}
    spec:
      containers: [{name: database, image: {{ .Values.image | quote }}, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
