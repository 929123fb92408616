# A settings file in the shape that Seata's Raft configuration center uses.
config:
  type: raft
  raft:
    db:
      type: leveldb
      dir: configStore
      destroy-on-shutdown: false
      namespace: 'default'
      dataId: 'seata.properties'
  file:
    name: 'file'

server:
  raft:
    group: default
    server-addr: PEERS
    snapshot-interval: 600
    apply-batch: 32
    max-append-bufferSize: 262144
    max-replicator-inflight-msgs: 256
    disruptor-buffer-size: 16384
    election-timeout-ms: 1000
    reporter-enabled: false
    reporter-initial-delay: 60
    serialization: jackson
    compressor: none
    sync: true
