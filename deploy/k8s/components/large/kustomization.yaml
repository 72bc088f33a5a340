# Sized for n = 10^7 at degree 200 and d up to 64, with room to lose a quarter of the workers.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replicas:
  - {name: geospec-worker, count: 16}
patches:
  - target: {kind: Deployment, name: geospec-worker}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: "8", memory: 8Gi}
          limits: {cpu: "8", memory: 8Gi}
  - target: {kind: Deployment, name: geospec-coordinator}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: "2", memory: 2Gi}
          limits: {memory: 2Gi}
  # Two checkpoints, each at most the workers' memory, and results.
  - target: {kind: PersistentVolumeClaim, name: geospec-store}
    patch: |
      - {op: replace, path: /spec/resources/requests/storage, value: 300Gi}
