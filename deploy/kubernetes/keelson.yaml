# Three nodes. They need the Secret keelson, and your own image: see docs/deploy.md.

# For people, and for clients that take one URL. It has the ready nodes only.
apiVersion: v1
kind: Service
metadata:
  name: keelson
  labels:
    app.kubernetes.io/name: keelson
spec:
  selector:
    app.kubernetes.io/name: keelson
  ports:
    - name: http
      port: 7091
      targetPort: http
---
# Names every node, ready or not: none is ready before they have found each other.
apiVersion: v1
kind: Service
metadata:
  name: keelson-nodes
  labels:
    app.kubernetes.io/name: keelson
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: keelson
  ports:
    - name: http
      port: 7091
      targetPort: http
    - name: raft
      port: 9091
      targetPort: raft
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keelson
  labels:
    app.kubernetes.io/name: keelson
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: keelson
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: keelson
  labels:
    app.kubernetes.io/name: keelson
spec:
  replicas: 3
  serviceName: keelson-nodes
  # In order, the first pod would wait for ever for the other two.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: keelson
  template:
    metadata:
      labels:
        app.kubernetes.io/name: keelson
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service keelson would add KEELSON_* variables of its own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: keelson
      containers:
        - name: keelson
          # No public image exists. This name is never looked up in a public registry.
          image: localhost/keelson:local
          env:
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # The founders. Further replicas find the cluster through them, and join it.
            - name: KEELSON_PEERS
              value: keelson-0.keelson-nodes:9091,keelson-1.keelson-nodes:9091,keelson-2.keelson-nodes:9091
            - name: KEELSON_RAFT_ADDR
              value: 0.0.0.0:9091
            - name: KEELSON_ADVERTISE
              value: $(POD).keelson-nodes.$(NAMESPACE).svc:7091
            - name: KEELSON_LOG_FORMAT
              value: json
            - name: KEELSON_CLUSTER_SECRET
              valueFrom:
                secretKeyRef:
                  name: keelson
                  key: cluster-secret
            - name: KEELSON_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: keelson
                  key: admin-password
          ports:
            - name: http
              containerPort: 7091
            - name: raft
              containerPort: 9091
          # Up to ten minutes to check or rebuild a large engine.
          startupProbe:
            httpGet:
              path: /v1/health/live
              port: http
            periodSeconds: 2
            failureThreshold: 300
          # A restart does not cure a lost quorum, so this does not ask for a leader.
          livenessProbe:
            httpGet:
              path: /v1/health/live
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /v1/health
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests:
              cpu: 250m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /var/lib/keelson
            - name: plugin-sockets
              mountPath: /tmp
      volumes:
        - name: plugin-sockets
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
