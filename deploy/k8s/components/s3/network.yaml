apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: geospec-s3
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [coordinator, worker]}
  policyTypes: [Egress]
  egress:
    # HTTPS to the bucket, and to STS for a web identity. Narrow the blocks to your endpoints,
    # and change the port if it differs.
    - to:
        - ipBlock: {cidr: 0.0.0.0/0}
        - ipBlock: {cidr: "::/0"}
      ports: [{port: 443}]
    # The EKS Pod Identity agent. The node's instance metadata, on the same port, stays closed.
    - to:
        - ipBlock: {cidr: 169.254.170.23/32}
        - ipBlock: {cidr: "fd00:ec2::23/128"}
      ports: [{port: 80}]
