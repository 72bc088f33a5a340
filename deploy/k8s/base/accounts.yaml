# No pod calls the Kubernetes API. Only coordinators and workers have this account, so
# it is the one to give a role that reaches a bucket.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: geospec
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: geospec-etcd
automountServiceAccountToken: false
