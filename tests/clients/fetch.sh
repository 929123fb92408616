#!/usr/bin/env bash
# Downloads the Spring and npm clients that the tests run against Keelson. Without them, those tests are skipped.
set -euo pipefail
cd "$(dirname "$0")"

mvn -q -B dependency:build-classpath -Dmdep.outputFile=target/classpath
npm ci --ignore-scripts --no-audit --no-fund
