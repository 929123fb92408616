#!/usr/bin/env bash
# shellcheck disable=SC2317 # Each peer's function is called by its name.
# Installs the benchmark's optional peers into a folder: fetch-peers.sh FOLDER [consul] [spring] [rnacos]
# They need micromamba, Maven with a JDK, and cargo. One that fails does not hold up the others.
set -uo pipefail
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?name the folder to install into}" && cd "$1" || exit
shift
[ $# -gt 0 ] || set -- consul spring rnacos

install_consul() {
	[ -x consul/bin/consul ] || micromamba create --yes --quiet --prefix "$PWD/consul" --override-channels --channel conda-forge consul=1.7.3
}

install_spring() {
	rm -rf spring &&
		mvn -q -B -f "$source/spring/server/pom.xml" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$PWD/spring/lib" &&
		javac -proc:none -cp 'spring/lib/*' -d spring "$source/spring/server/ConfigServer.java"
}

install_rnacos() {
	cargo install rnacos@0.8.8 --locked --features mimalloc --root rnacos
}

status=0
for peer; do
	case $peer in
	consul | spring | rnacos) "install_$peer" || { echo "$peer was not installed; the cause is above." >&2 && status=1; } ;;
	*) echo "$peer is no optional peer; choose among consul, spring, rnacos." >&2 && status=1 ;;
	esac
done
exit $status
