# Members are named without the namespace, so that one certificate serves in any.
apiVersion: v1
kind: Service
metadata:
  name: geospec-etcd
  labels: {app.kubernetes.io/component: etcd}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # no member is ready until it has found the others
  selector: {app.kubernetes.io/component: etcd}
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: geospec-etcd
  labels: {app.kubernetes.io/component: etcd}
spec:
  replicas: 3
  serviceName: geospec-etcd
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/component: etcd}
  template:
    metadata:
      labels: {app.kubernetes.io/component: etcd}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "2381"
    spec:
      serviceAccountName: geospec-etcd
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
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {app.kubernetes.io/component: etcd}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: etcd}
      containers:
        - name: etcd
          image: gcr.io/etcd-development/etcd:v3.7.5
          command: [/usr/local/bin/etcd]
          args:
            - --name=$(POD_NAME)
            - --data-dir=/var/lib/etcd/data
            - --initial-cluster=geospec-etcd-0=https://geospec-etcd-0.geospec-etcd:2380,geospec-etcd-1=https://geospec-etcd-1.geospec-etcd:2380,geospec-etcd-2=https://geospec-etcd-2.geospec-etcd:2380
            - --initial-cluster-token=geospec
            - --auto-compaction-mode=periodic
            - --auto-compaction-retention=1h
            - --listen-metrics-urls=http://0.0.0.0:2381
            - --enable-grpc-gateway=false
            - --tls-min-version=TLS1.3

            - --listen-client-urls=https://0.0.0.0:2379
            - --advertise-client-urls=https://$(POD_NAME).geospec-etcd:2379
            - --cert-file=/etc/geospec/tls/tls.crt
            - --key-file=/etc/geospec/tls/tls.key
            - --trusted-ca-file=/etc/geospec/tls/ca.crt
            - --client-cert-auth
            # The last is for etcdctl in a member's own pod.
            - --client-cert-allowed-hostname=geospec-coordinator,geospec-worker,geospec-etcd

            - --listen-peer-urls=https://0.0.0.0:2380
            - --initial-advertise-peer-urls=https://$(POD_NAME).geospec-etcd:2380
            - --peer-cert-file=/etc/geospec/tls/tls.crt
            - --peer-key-file=/etc/geospec/tls/tls.key
            - --peer-trusted-ca-file=/etc/geospec/tls/ca.crt
            - --peer-client-cert-auth
            # Check a peer's role, in place of a reverse lookup of its address.
            - --peer-cert-allowed-hostname=geospec-etcd
            - --peer-skip-client-san-verification
          envFrom: # exists only while a member is being replaced
            - configMapRef: {name: geospec-etcd, optional: true}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
          ports:
            - {name: client, containerPort: 2379}
            - {name: peer, containerPort: 2380}
            - {name: admin, containerPort: 2381}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 1Gi}
          startupProbe: # replaying a long log takes a while
            httpGet: {path: /livez, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            # A new pod has a new address, and DNS may give the old one for 30 s. The next
            # member must not go before clients can find this one, or their leases run out.
            initialDelaySeconds: 35
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /livez, port: admin}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/geospec/tls, readOnly: true}
            - {name: data, mountPath: /var/lib/etcd}
      volumes:
        - name: tls
          secret: {secretName: geospec-etcd-tls, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 8Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: geospec-etcd
  labels: {app.kubernetes.io/component: etcd}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: etcd}
