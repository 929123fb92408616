#!/usr/bin/env bash
# Downloads the Spring and npm clients that the tests run against Keelson, and Spring's own server to compare it with.
# Without them, those tests are skipped.
set -euo pipefail
cd "$(dirname "$0")"

mvn -q -B dependency:build-classpath -Dmdep.outputFile=target/classpath
mvn -q -B -f ../../benchmarks/load/spring/server/pom.xml dependency:build-classpath -Dmdep.outputFile="$PWD/target/server-classpath"
npm ci --ignore-scripts --no-audit --no-fund
