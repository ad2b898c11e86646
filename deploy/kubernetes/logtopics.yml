# One daemon on each node, for the logs of its pods. Put in the image that you built and pushed.
apiVersion: v1
kind: Namespace
metadata:
  name: logtopics
  labels:
    pod-security.kubernetes.io/enforce: privileged  # the stricter levels forbid hostPath
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: logtopics
  namespace: logtopics
data:
  logtopics.toml: |
    [[sources]]
    path = "/var/log/pods/*/*/*.log"

    [input]
    exclude_paths = ["/var/log/pods/logtopics_*"]

    [metrics]
    listen = "0.0.0.0:9744"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logtopics
  namespace: logtopics
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: logtopics
  updateStrategy:
    rollingUpdate:
      maxSurge: 0  # a state takes one daemon at a time
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: logtopics
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: logtopics
          image: logtopics:latest
          imagePullPolicy: IfNotPresent
          args: [run, --config, /etc/logtopics/logtopics.toml, --state, /var/lib/logtopics]
          ports:
            - {name: metrics, containerPort: 9744}
          resources:
            requests: {cpu: 100m, memory: 400Mi}
            limits: {cpu: "1", memory: 1Gi}
          startupProbe:  # a new pod compiles first
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          securityContext:
            runAsUser: 0  # who owns the logs and the node's folders
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: logs, mountPath: /var/log/pods, readOnly: true}
            - {name: settings, mountPath: /etc/logtopics, readOnly: true}
            - {name: state, mountPath: /var/lib/logtopics}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: logs
          hostPath: {path: /var/log/pods, type: Directory}
        - name: settings
          configMap: {name: logtopics}
        - name: state  # apart from that of a service on the node itself
          hostPath: {path: /var/lib/logtopics-pods, type: DirectoryOrCreate}
        - name: scratch
          emptyDir: {sizeLimit: 1Gi}
