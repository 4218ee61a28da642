#!/usr/bin/env bash
# Builds the Dockerfile with buildah, starts the image as its own user, and runs smoke.sh and doctor against it.
# It also asks a question that only a scan answers, which needs Tesseract to run in a confined helper.
# Run it as root on Debian, with buildah, curl and jq installed. It needs no container engine.
#   tests/deploy/image.sh            pulls the base image
#   tests/deploy/image.sh ROOTFS     stands ROOTFS in for the base image; debootstrap makes it if it is missing
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
chmod 755 "$work"
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }
finish() {
    if [ -s "$work/tmp/pid" ]; then kill "$(cat "$work/tmp/pid")" 2>/dev/null || true; fi
    wait
    rm -rf --one-file-system "$work"
}
trap finish EXIT
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker

options=()
rootfs=${1:-}
if [ -n "$rootfs" ]; then
    [ -d "$rootfs" ] || debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$rootfs"
    ln -sf python3 "$rootfs/usr/bin/python"
    base=$(buildah from scratch)
    buildah add --quiet "$base" "$rootfs" /
    buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
    buildah commit --quiet --rm "$base" "$(awk '/^FROM/ { print $2; exit }' Dockerfile)"
    # So that pip trusts whatever this machine trusts.
    options=(--pull-never --volume /etc/ssl/certs/ca-certificates.crt:/etc/ssl/certs/ca-certificates.crt:ro)
fi
buildah build "${options[@]}" --tag foldergate .
container=$(buildah from --pull-never foldergate)
setting() { buildah inspect --type image foldergate | jq -r ".Docker.config | $1"; }

install -d -m 1777 "$work/tmp"
install -d "$work/files/app"
echo '# Notes' >"$work/files/notes.md"
echo 'raise SystemExit("imported from the served folder")' | tee "$work/files/app/__init__.py" >"$work/files/http.py"
printf 'item,cost\nRent,900\nTea,4\n' >"$work/files/costs.csv"
chmod -R a+rX "$work/files"
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
inside() {
    # The container shares this machine's network, so it must listen on loopback only. The state is in the image's
    # own VOLUME: given a second mount for that path, buildah uses one in some runs and the other in the rest.
    buildah run --env FOLDERGATE_HOST=127.0.0.1 --env FOLDERGATE_PORT="$port" \
        --volume "$work/files:/files:ro" --volume "$work/tmp:/tmp" "$container" -- "$@"
}

inside python -I -c "
from PIL import Image, ImageDraw
page = Image.new('L', (1650, 2300), 255)
ImageDraw.Draw(page).text((150, 200), 'Either party may give three months of notice.', font_size=48)
page.save('/tmp/lease.pdf', resolution=200)"
install -m 644 "$work/tmp/lease.pdf" "$work/files"

mapfile -t start < <(setting '(.Entrypoint + .Cmd)[]')
mapfile -t health < <(setting '.Healthcheck.Test[1:][]')
if inside "${health[@]}" 2>/dev/null; then echo 'FAIL  the health check passes with no server' && exit 1; fi
# shellcheck disable=SC2016
inside sh -c 'echo $$ >/tmp/pid; exec "$@"' sh "${start[@]}" >"$work/log" 2>&1 &
server=$!
for _ in $(seq 60); do if inside "${health[@]}" 2>/dev/null; then break; else sleep 1; fi; done
inside "${health[@]}" || { cat "$work/log" && exit 1; }
echo 'ok    the health check passes'

pid=$(cat "$work/tmp/pid")
[ "$(stat -c %u "/proc/$pid")" = 10001 ]
echo 'ok    the server runs as user 10001'
token=$(inside foldergate token create owner)
FOLDERGATE_TOKEN=$token deploy/smoke.sh "http://127.0.0.1:$port"
inside foldergate doctor "http://127.0.0.1:$port" --token "$token"

call() {
    curl --silent --show-error --max-time 60 --noproxy '*' "http://127.0.0.1:$port/mcp" \
        -H "Authorization: Bearer $token" -H 'Content-Type: application/json' \
        -H 'Accept: application/json, text/event-stream' -H 'MCP-Protocol-Version: 2025-11-25' \
        -d "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"$1\",\"arguments\":$2}}"
}
for _ in $(seq 60); do
    answer=$(call search '{"query":"how much notice must a party give"}')
    link=$(jq -r '.result.structuredContent.results[]? | select(.text | contains("three months")).url' <<<"$answer")
    if [ -n "$link" ]; then break; else sleep 1; fi
done
[[ $link == "http://127.0.0.1:$port/files/lease.pdf"* ]] || { echo "FAIL  the question got $answer" && exit 1; }
echo "ok    a scan answers a question, with the link $link"
answer=$(call query_table '{"file_path":"costs.csv","sql":"SELECT sum(cost) FROM t"}')
[[ $answer == *'\n904'* ]] || { echo "FAIL  the sum got $answer" && exit 1; }
echo 'ok    a query sums a column'

writable=$(inside find / -xdev \( -path /tmp -o -path /var/tmp -o -path /run/lock -o -path /var/lib/foldergate \
    -o -path /dev -o -path /proc \) -prune -o \( -type f -o -type d \) -writable -print 2>/dev/null || true)
[ -z "$writable" ] || { echo "FAIL  the user can write to $writable" && exit 1; }
echo 'ok    the user can write only to the state volume and temporary folders'
kill "$pid"
wait "$server"
rm "$work/tmp/pid"
echo 'ok    SIGTERM stops it cleanly'
