# Every coordinator and worker mounts this, so its storage class must offer ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: geospec-store
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 50Gi
