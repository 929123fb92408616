# Three nodes on one machine. docs/deploy.md says how to make the two secrets.
name: keelson

x-node: &node
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  environment:
    KEELSON_PEERS: keelson1:9091,keelson2:9091,keelson3:9091
    KEELSON_RAFT_ADDR: 0.0.0.0:9091
    KEELSON_ENGINE: ${KEELSON_ENGINE:-rocksdb}
    KEELSON_CLUSTER_SECRET: ${KEELSON_CLUSTER_SECRET:?make one with openssl rand -base64 32, and keep it in deploy/docker/.env}
    KEELSON_ADMIN_PASSWORD: ${KEELSON_ADMIN_PASSWORD:?choose the first password of admin, and keep it in deploy/docker/.env}
  restart: unless-stopped
  # A node finishes its requests for up to 10 seconds, and then hands over.
  stop_grace_period: 30s
  read_only: true
  # For the plugin's socket.
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  keelson1:
    <<: *node
    ports: ["127.0.0.1:7091:7091"]
    volumes: ["keelson1:/var/lib/keelson"]
  keelson2:
    <<: *node
    ports: ["127.0.0.1:7092:7091"]
    volumes: ["keelson2:/var/lib/keelson"]
  keelson3:
    <<: *node
    ports: ["127.0.0.1:7093:7091"]
    volumes: ["keelson3:/var/lib/keelson"]

volumes:
  keelson1:
  keelson2:
  keelson3:
