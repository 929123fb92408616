#!/bin/sh
# Prints a merged view as JSON, now and on every change. Needs curl and jq.
#   KEELSON_URL=http://127.0.0.1:7091 KEELSON_TOKEN=... ./watch.sh shop/base,prod
set -u
view=$1 after=
while :; do
	# The token goes through standard input, so that ps does not show it.
	reply=$(printf '%s' "${KEELSON_TOKEN:+Authorization: Bearer $KEELSON_TOKEN}" |
		curl -sS --fail-with-body --max-time 40 -H @- -G "${KEELSON_URL:-http://127.0.0.1:7091}/v1/watch" \
			--data-urlencode "view=$view" -d wait=30s -d "after=$after") || {
		printf '%s\n' "$reply" >&2
		case $(printf '%s' "$reply" | jq -r .status 2>/dev/null) in 400 | 401 | 403) exit 1 ;; esac
		sleep 1
		continue
	}
	printf '%s' "$reply" | jq -c '.changes[].values // empty'
	printf '%s' "$reply" | jq -r '.changes[].error // empty' >&2
	after=$(printf '%s' "$reply" | jq .revision)
done
