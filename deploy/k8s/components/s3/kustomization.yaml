# Keeps the store in a bucket, in place of the shared volume.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - network.yaml
configMapGenerator:
  - name: geospec
    behavior: merge
    literals:
      # Not a valid URL until it is replaced, so that nothing goes to a stranger's bucket.
      - STORE=s3://YOUR BUCKET/geospec?region=us-east-1
      - AWS_EC2_METADATA_DISABLED=true
patches:
  - patch: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: geospec-store}
      $patch: delete
  - target: {kind: Deployment}
    patch: |
      - {op: test, path: /spec/template/spec/volumes/1/name, value: store}
      - {op: remove, path: /spec/template/spec/volumes/1}
      - {op: test, path: /spec/template/spec/containers/0/volumeMounts/1/name, value: store}
      - {op: remove, path: /spec/template/spec/containers/0/volumeMounts/1}
      # AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, unless the service account has a role.
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value:
          secretRef: {name: geospec-s3, optional: true}
