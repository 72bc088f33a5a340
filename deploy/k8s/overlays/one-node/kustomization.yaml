apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: geospec
resources:
  - ../../base
components:
  - ../../components/one-node
