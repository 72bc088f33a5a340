# A small cluster for one node with block storage, as in kind, k3s or minikube.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replicas:
  - {name: geospec-etcd, count: 1}
  - {name: geospec-coordinator, count: 1}
  - {name: geospec-worker, count: 2}
configMapGenerator:
  - name: geospec
    behavior: merge
    literals:
      - ETCD=https://geospec-etcd-0.geospec-etcd:2379
patches:
  # Any default class offers ReadWriteOnce, which lets in every pod of one node.
  - target: {kind: PersistentVolumeClaim, name: geospec-store}
    patch: |
      - {op: remove, path: /spec/storageClassName}
      - {op: replace, path: /spec/accessModes, value: [ReadWriteOnce]}
      - {op: replace, path: /spec/resources/requests/storage, value: 10Gi}
  # So the pods that mount the store stay together, even if there is a second node.
  - target: {kind: Deployment}
    patch: |
      - {op: remove, path: /spec/template/spec/topologySpreadConstraints}
      - op: add
        path: /spec/template/spec/affinity
        value:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions:
                    - {key: app.kubernetes.io/component, operator: In, values: [coordinator, worker]}
  # With nowhere else for a pod to go, a budget would block a drain for ever.
  - target: {kind: PodDisruptionBudget}
    patch: |
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: all}
      $patch: delete
  - target: {kind: StatefulSet, name: geospec-etcd}
    patch: |
      - {op: remove, path: /spec/template/spec/topologySpreadConstraints}
      - {op: test, path: /spec/template/spec/containers/0/args/3, value: --initial-cluster-token=geospec}
      - op: replace
        path: /spec/template/spec/containers/0/args/2
        value: --initial-cluster=geospec-etcd-0=https://geospec-etcd-0.geospec-etcd:2380
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 100m, memory: 128Mi}}
  - target: {kind: Deployment, name: geospec-coordinator}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 100m, memory: 128Mi}}
  - target: {kind: Deployment, name: geospec-worker}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: 250m, memory: 512Mi}
          limits: {cpu: "1", memory: 512Mi}
