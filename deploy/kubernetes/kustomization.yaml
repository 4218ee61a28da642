# Two replicas on PostgreSQL. Make the Secret first; docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: foldergate
    includeSelectors: true
resources:
  - deployment.yaml
  - service.yaml
  - ingress.yaml
  - disruption-budget.yaml
  - network-policy.yaml
images:
  - name: foldergate
    newName: registry.example.com/foldergate
    newTag: 0.2.0
configMapGenerator:
  - name: foldergate
    files:
      - foldergate.toml
