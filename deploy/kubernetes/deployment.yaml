apiVersion: apps/v1
kind: Deployment
metadata:
  name: foldergate
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    spec:
      automountServiceAccountToken: false
      # Kubernetes would set FOLDERGATE_PORT=tcp://..., which Foldergate reads as its `port` setting.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 50
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        # No fsGroup: it would change the group and mode of every served file.
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: foldergate
      containers:
        - name: foldergate
          image: foldergate
          env:
            - name: FOLDERGATE_CONFIG
              value: /etc/foldergate/foldergate.toml
            # A folder of its own inside the volume, which the server makes private.
            - name: FOLDERGATE_STATE_DIR
              value: /var/lib/foldergate/state
            - name: FOLDERGATE_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: foldergate
                  key: database-url
          ports:
            - name: http
              containerPort: 8000
            - name: metrics
              containerPort: 9464
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150 # migrations run before the first answer
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # time for the ingress to stop sending requests here
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 500m, memory: 512Mi, ephemeral-storage: 1Gi}
            limits: {memory: 3Gi, ephemeral-storage: 5Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: files, mountPath: /files, readOnly: true}
            - {name: configuration, mountPath: /etc/foldergate, readOnly: true}
            - {name: key, mountPath: /run/secrets/foldergate, readOnly: true}
            - {name: state, mountPath: /var/lib/foldergate}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: files # your own claim, which every replica must be able to mount
          persistentVolumeClaim:
            claimName: foldergate-files
        - name: configuration
          configMap:
            name: foldergate
        - name: key
          secret:
            secretName: foldergate
        - name: state # only caches: with PostgreSQL, all that must last is in the database
          emptyDir: {}
        - name: tmp
          emptyDir:
            medium: Memory
            sizeLimit: 256Mi
