#!/usr/bin/env bash
# Measures the database engines beside LevelDB. `make bench-databases` builds the programs, and sets
# POSTGRES_URL, MYSQL_URL and MONGODB_URL. SCALE is the engine benchmark's, and arguments go to benchmarks/load.
set -euo pipefail
cd "$(dirname "$0")/.."

bin/keelson engine bench leveldb postgres mysql mongodb --scale "${SCALE:-0.1}" \
	--url-env postgres=POSTGRES_URL --url-env mysql=MYSQL_URL --url-env mongodb=MONGODB_URL

# The load gives every engine's nodes the same settings, so this stands between it and keelson.
mkdir -p bin/bench/databases
cat >bin/bench/databases/keelson <<'END'
#!/usr/bin/env bash
case " $* " in
*" --engine postgres "*) export KEELSON_DB_URL=$POSTGRES_URL ;;
*" --engine mysql "*) export KEELSON_DB_URL=$MYSQL_URL ;;
*" --engine mongodb "*) export KEELSON_DB_URL=$MONGODB_URL ;;
esac
exec "${0%/*}/../../keelson" "$@"
END
chmod +x bin/bench/databases/keelson

exec bin/bench/load --bin bin/bench/databases --engines leveldb,postgres,mysql,mongodb --json bin/bench/databases.json \
	--workloads read-local,write --write-clients 64 --runs 3 --warm-up 1s --duration 3s "$@"
