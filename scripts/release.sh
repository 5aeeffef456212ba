#!/usr/bin/env bash
# Builds the release archives and their checksum file.
# Usage: scripts/release.sh VERSION [OUTPUT_DIRECTORY]    (default: dist)
# PLATFORMS overrides the list of platforms, as in PLATFORMS=linux/arm64.
set -euo pipefail

version=${1:?specify a version, such as v1.0.0}
if ! [[ $version =~ ^v[0-9A-Za-z.+-]+$ ]]; then
  echo "$version is not a version such as v1.0.0" >&2
  exit 2
fi
mkdir -p "${2:-dist}"
output_directory=$(cd "${2:-dist}" && pwd)
cd "$(dirname "$0")/.."
staging_directory=$(mktemp -d)
trap 'rm -rf "$staging_directory"' EXIT

# Prints "NAME SOURCE_DIRECTORY" for Go itself and for each module that is linked into the binary for $GOOS and $GOARCH.
list_linked_modules() {
  echo "go $(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/wavetank | sort -u
}

# Usage: copy_licenses DESTINATION_DIRECTORY
# Copies the license files of each linked module. Those licenses require that a binary distribution includes them.
copy_licenses() {
  local destination_directory=$1
  list_linked_modules | while read -r module_name source_directory; do
    mkdir -p "$destination_directory/$module_name"
    find "$source_directory/" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
      -exec install -m 644 {} "$destination_directory/$module_name" \;
  done
}

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
  archive_name=wavetank-$version-${platform/\//-}
  archive_directory=$staging_directory/$archive_name
  export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
  go build -trimpath -ldflags "-s -w -X github.com/wavetank/wavetank/internal/process.version=$version" \
    -o "$archive_directory/wavetank" ./cmd/wavetank
  cp -r LICENSE ./*.md docs examples "$archive_directory"
  copy_licenses "$archive_directory/licences"
  tar -C "$staging_directory" -czf "$output_directory/$archive_name.tar.gz" "$archive_name"
  echo "$output_directory/$archive_name.tar.gz"
done

cd "$output_directory"
shasum -a 256 wavetank-"$version"-*.tar.gz > "wavetank-$version.sha256"
