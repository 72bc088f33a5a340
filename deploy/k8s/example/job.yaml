# Submits an embedding, waits for it, and prints the result as JSON. Every pod of this
# Job has the same request id, so a retry picks up the job that the first one submitted.
apiVersion: batch/v1
kind: Job
metadata:
  name: geospec-example
spec:
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - action: Ignore # an eviction uses up no retry
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      - action: FailJob # bad input fails the same way again
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels: # which the network policies look for
        app.kubernetes.io/name: geospec
        app.kubernetes.io/component: client
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false # a client needs only its certificate
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: client
          image: localhost/geospec:dev
          args: [embed, --model=sphere, --n=20000, --d=16, --degree=100, --json, --request-id=$(JOB_UID)]
          env:
            - {name: GEOSPEC_SERVER, value: "geospec-coordinator:7433"}
            - {name: GEOSPEC_TLS, value: /etc/geospec/tls}
            # The pod's network, or a cluster that was applied with it, may not be ready yet.
            - {name: GEOSPEC_CONNECT_TIMEOUT, value: 5m}
            - name: JOB_UID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /etc/geospec/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: geospec-client-tls, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
