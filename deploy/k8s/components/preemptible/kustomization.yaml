# Puts the workers on spot nodes, as GKE, EKS, Karpenter and AKS label them, and keeps
# etcd and the coordinators off them.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: geospec-worker}
    patch: |
      - op: add
        path: /spec/template/spec/affinity
        value:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: # any of
                - matchExpressions: [{key: cloud.google.com/gke-spot, operator: In, values: ["true"]}]
                - matchExpressions: [{key: eks.amazonaws.com/capacityType, operator: In, values: [SPOT]}]
                - matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]
                - matchExpressions: [{key: kubernetes.azure.com/scalesetpriority, operator: In, values: [spot]}]
      - op: add
        path: /spec/template/spec/tolerations
        value:
          - {key: cloud.google.com/gke-spot, operator: Exists, effect: NoSchedule}
          - {key: kubernetes.azure.com/scalesetpriority, operator: Exists, effect: NoSchedule}
      # Such a node gives little notice, and draining takes at most 10 s.
      - {op: replace, path: /spec/template/spec/terminationGracePeriodSeconds, value: 15}
  - target: {kind: Deployment|StatefulSet, name: geospec-(coordinator|etcd)}
    patch: |
      - op: add
        path: /spec/template/spec/affinity
        value:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
                - matchExpressions: # all of
                    - {key: cloud.google.com/gke-spot, operator: NotIn, values: ["true"]}
                    - {key: eks.amazonaws.com/capacityType, operator: NotIn, values: [SPOT]}
                    - {key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}
                    - {key: kubernetes.azure.com/scalesetpriority, operator: NotIn, values: [spot]}
