# One coordinator leads and the other forwards to it, so a client may reach either.
apiVersion: v1
kind: Service
metadata:
  name: geospec-coordinator
  labels: {app.kubernetes.io/component: coordinator}
spec:
  selector: {app.kubernetes.io/component: coordinator}
  ports:
    - {name: grpc, port: 7433, targetPort: grpc, appProtocol: tls}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: geospec-coordinator
  labels: {app.kubernetes.io/component: coordinator}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7480"
    spec:
      serviceAccountName: geospec
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: coordinator}
      containers:
        - name: coordinator
          image: localhost/geospec:dev
          args:
            - coordinator
            - --etcd=$(ETCD)
            - --store=$(STORE)
            - --listen=:7433
            - --advertise=$(POD_IP)
            - --tls=/etc/geospec/tls
            - --admin=:7480
          envFrom:
            - configMapRef: {name: geospec}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
          ports:
            - {name: grpc, containerPort: 7433}
            - {name: admin, containerPort: 7480}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1Gi}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: # serve on until the Service has stopped sending new connections
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/geospec/tls, readOnly: true}
            - {name: store, mountPath: /var/lib/geospec}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: geospec-coordinator-tls, defaultMode: 0440}
        - name: store
          persistentVolumeClaim: {claimName: geospec-store}
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: geospec-coordinator
  labels: {app.kubernetes.io/component: coordinator}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
