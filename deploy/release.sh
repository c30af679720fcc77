#!/bin/sh
# Writes a static archive for each platform, and SHA256SUMS, into dist/.
# VERSION, PLATFORMS and DIST override the defaults.
set -eu
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
dist=${DIST:-dist}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	os=${platform%/*} arch=${platform#*/}
	name=syncer_${version}_${os}_${arch}
	mkdir -p "$stage/$name/deploy"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$stage/$name/syncer" ./cmd/syncer
	cp -R README.md CHANGELOG.md docs pipelines "$stage/$name"
	cp -R deploy/compose deploy/syncer.service deploy/alerts.yaml deploy/dashboard.json "$stage/$name/deploy"
	tar -czf "$dist/$name.tar.gz" -C "$stage" "$name"
	echo "$dist/$name.tar.gz"
done

cd "$dist"
sum=$(command -v sha256sum || echo shasum -a 256)
$sum "syncer_${version}"_*.tar.gz >SHA256SUMS
