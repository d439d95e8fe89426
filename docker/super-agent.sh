#!/bin/sh
# The command inside the image. .env is written for the host, so its paths and loopback addresses are translated here.
set -eu

for copy in "${KEYS:-/keys}"/*; do
  if [ -f "$copy" ]; then export "${copy##*/}=$copy"; fi
done

if [ -n "${LOOPBACK_HOST:-}" ]; then
  for name in $(env | sed -nE 's/^([A-Z_]+_BASE_URL|(HTTPS?|ALL)_PROXY|(https?|all)_proxy)=.*/\1/p'); do
    address=$(printenv "$name" | sed -E "s#^([a-z0-9]+://)?(.*@)?(localhost|127\.0\.0\.1|\[::1\])([:/]|\$)#\1\2$LOOPBACK_HOST\4#")
    export "$name=$address"
  done
fi

# On the host, a loopback address leads to the stack's own Temporal. That has no TLS, and must not be sent another's key.
if [ -n "${OWN_TEMPORAL:-}" ]; then
  case ${TEMPORAL_ADDRESS:-} in
    '' | "$OWN_TEMPORAL" | localhost | localhost:* | 127.* | '[::1]'*)
      export TEMPORAL_ADDRESS="$OWN_TEMPORAL" TEMPORAL_TLS=false TEMPORAL_API_KEY=
      ;;
  esac
fi

exec node /app/bin/super-agent.js "$@"
