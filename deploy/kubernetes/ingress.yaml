apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: foldergate
  annotations:
    # Controllers built on nginx stop at 1 MB, which is below max_upload_bytes.
    nginx.ingress.kubernetes.io/proxy-body-size: 128m
spec:
  tls:
    - hosts: [files.example.com]
      secretName: foldergate-tls
  rules:
    - host: files.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: foldergate
                port:
                  name: http
