#!/usr/bin/env bash
# Builds the container image from this source tree. It pulls nothing from a registry.
# Usage: scripts/image.sh [TAG]    (default: $WAVETANK_IMAGE, or else wavetank:local)
set -euo pipefail
cd "$(dirname "$0")/.."
image_tag=${1:-${WAVETANK_IMAGE:-wavetank:local}}

context_directory=$(mktemp -d)
trap 'rm -rf "$context_directory"' EXIT
mkdir "$context_directory/empty"
cp Dockerfile "$context_directory"
CGO_ENABLED=0 GOOS=linux go build -ldflags='-s -w' -o "$context_directory/wavetank" ./cmd/wavetank
# The container's user does not own the binary, and must be able to execute it under any umask of the build.
chmod 755 "$context_directory/wavetank"

docker build --quiet --tag "$image_tag" "$context_directory"
