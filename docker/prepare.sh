#!/bin/sh
# Runs once, as root, before Compose starts the parts. The parts run as user 1000, who may not be the owner of the host's files.
set -eu
: "${KEYS:=/keys}" "${MOUNTS:=/host}" "${OWNER:=node}"

# Docker makes a missing folder as root. A folder that holds anything is the person's own, and stays as it is.
if [ "$(stat -c %u "$MOUNTS/workspace")" = 0 ] && [ -z "$(ls -A "$MOUNTS/workspace")" ]; then
  chown "$OWNER:" "$MOUNTS/workspace"
fi

# Compose cannot mount what a variable names, since the App's key may also be given as text.
for name in GITHUB_APP_PRIVATE_KEY SUPER_AGENT_TLS_CERT SUPER_AGENT_TLS_KEY NODE_EXTRA_CA_CERTS \
  TEMPORAL_TLS_CLIENT_CERT_PATH TEMPORAL_TLS_CLIENT_KEY_PATH TEMPORAL_TLS_SERVER_CA_CERT_PATH \
  TEMPORAL_TLS_CERT TEMPORAL_TLS_KEY TEMPORAL_TLS_CA; do
  rm -f "$KEYS/$name"
  given=$(printenv "$name" || true)
  case $given in
    '' | *-----*) continue ;;
    \~/*) path=$HOST_HOME/${given#\~/} ;;
    *) path=$given ;;
  esac
  case $path in
    "${KEYS_FOLDER%/}"/*) file=$MOUNTS/keys/${path#"${KEYS_FOLDER%/}"/} ;;
    /*) file= ;;
    *) file=$MOUNTS/project/$path ;;
  esac
  if [ -f "$file" ]; then
    install -o "$OWNER" -m 400 "$file" "$KEYS/$name"
  else
    # A missing file is no error, because the person may have mounted the file by themselves.
    echo "$name names no file below $KEYS_FOLDER or beside docker-compose.yml; move it, or set KEYS_FOLDER to its folder." >&2
  fi
done
