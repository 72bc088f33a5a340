# Every coordinator and worker mounts this, so its storage class must offer ReadWriteMany.
# Most default classes do not, and would leave the pods Pending without a word.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: geospec-store
spec:
  # No class can have this name, so the API server refuses the claim and quotes it.
  storageClassName: "CHOOSE A CLASS THAT OFFERS ReadWriteMany, OR USE one-node OR s3: see docs/kubernetes.md"
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 50Gi
