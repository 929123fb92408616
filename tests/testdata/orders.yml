# Settings of the order service
server:
  port: 7091   # inside the pod

orders:
  enabled: false
  ratio: 1.10
  pin: 0071
  log: ${log.home:${user.home}/logs}
  owner:
  hosts:
    - name: a
      weight: 2
    - name: 北京
