apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: geospec
labels:
  - pairs:
      app.kubernetes.io/name: geospec
    includeTemplates: true
resources:
  - namespace.yaml
  - accounts.yaml
  - etcd.yaml
  - coordinator.yaml
  - worker.yaml
  - store.yaml
  - network.yaml
configMapGenerator:
  - name: geospec
    literals:
      - ETCD=https://geospec-etcd-0.geospec-etcd:2379,https://geospec-etcd-1.geospec-etcd:2379,https://geospec-etcd-2.geospec-etcd:2379
      - STORE=/var/lib/geospec/store
