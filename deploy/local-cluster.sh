#!/bin/sh
# Runs three nodes on loopback until interrupted. Their data, logs and secrets are in .cluster/.
# Arguments go to every node, as in: deploy/local-cluster.sh --engine ristretto
set -eu
cd "$(dirname "$0")/.."
umask 077
dir=.cluster
mkdir -p $dir
for secret in cluster-secret admin-password; do
	[ -s $dir/$secret ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >$dir/$secret
done
KEELSON_CLUSTER_SECRET=$(cat $dir/cluster-secret)
KEELSON_ADMIN_PASSWORD=$(cat $dir/admin-password)
export KEELSON_CLUSTER_SECRET KEELSON_ADMIN_PASSWORD

pids=
stop() {
	trap '' INT TERM
	for pid in $pids; do kill "$pid" 2>/dev/null || true; done
	wait
}
trap stop EXIT
trap 'exit 0' INT TERM

for n in 1 2 3; do
	bin/keelson serve --data-dir $dir/node$n --listen 127.0.0.1:709$n \
		--peers 127.0.0.1:9091,127.0.0.1:9092,127.0.0.1:9093 "$@" >$dir/node$n.log 2>&1 &
	pids="$pids $!"
	echo "node$n: http://127.0.0.1:709$n, process $!, log $dir/node$n.log"
done

for n in 1 2 3; do
	until grep -q 'msg=ready' $dir/node$n.log; do
		if grep -h '^keelson:' $dir/node?.log >&2; then exit 1; fi
		sleep 0.1
	done
done

cat <<MESSAGE

The cluster is ready. In another terminal:
    bin/keelson login --addr 127.0.0.1:7091,127.0.0.1:7092,127.0.0.1:7093 --password-file $dir/admin-password
    bin/keelson cluster status

Kill a node and the others go on. Ctrl-C stops them all; remove $dir to start afresh.
MESSAGE
wait
