# Publishes a release when a tag such as v1.2.3 is pushed.
#
# No token is stored. PyPI's project mendgate, and npm's mendgate, mendgate-linux-x64 and mendgate-linux-arm64, must
# each name this file and the environment `release` as their trusted publisher. npm takes that setting only for a
# package that exists, so its first release is published by hand, from the files of the GitHub release.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Match the tag to Cargo.toml and the changelog
        run: |
          version=$(python3 -c 'import tomllib; print(tomllib.load(open("Cargo.toml", "rb"))["workspace"]["package"]["version"])')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "error: the tag is $GITHUB_REF_NAME, and Cargo.toml has $version" >&2
            exit 1
          fi
          awk -v heading="## $version" '/^## / { inside = $0 == heading; next } inside' CHANGELOG.md >"$RUNNER_TEMP/notes.md"
          if ! grep -q '[^[:space:]]' "$RUNNER_TEMP/notes.md"; then
            echo "error: CHANGELOG.md has nothing under '## $version'" >&2
            exit 1
          fi
          # A release's page is not in the tree, so a link to a file needs its whole address.
          sed -Ei "s|\]\(([^):#][^):]*)\)|]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/\1)|g" "$RUNNER_TEMP/notes.md"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: notes
          path: ${{ runner.temp }}/notes.md

  # Every package of an architecture holds the same binary.
  build:
    needs: version
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    strategy:
      matrix:
        target: [x86_64-unknown-linux-gnu, aarch64-unknown-linux-gnu]
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build and package
        run: |
          rustup update --no-self-update stable
          rustup target add "$TARGET"
          binary=$(.ci/build-release "$TARGET")
          .ci/install packages
          mkdir "$RUNNER_TEMP/packages"
          .ci/package "$binary" "$RUNNER_TEMP/packages"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: built-${{ matrix.target }}
          path: ${{ runner.temp }}/packages
          if-no-files-found: error

  gather:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: built-*
          path: built
      # Both builds make the npm client, which is the same for each, so one copy replaces the other.
      - name: Gather the packages, and write their checksums
        run: |
          mkdir dist
          for folder in built/*; do cp "$folder"/* dist; done
          cd dist
          # npm's trusted publishing refuses a package that does not name the repository which it comes from.
          for tarball in *.tgz; do
            tar -xzf "$tarball"
            (cd package && npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git")
            find package -type f | sort | tar -czf "$tarball" --owner=0 --group=0 --files-from=-
            rm -r package
          done
          sha256sum mendgate-* >SHA256SUMS
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist
          path: dist

  try:
    needs: gather
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, machine: x86_64, cpu: x64 }
          - { runner: ubuntu-24.04-arm, machine: aarch64, cpu: arm64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - name: Repair a project with each package
        env:
          MACHINE: ${{ matrix.machine }}
          CPU: ${{ matrix.cpu }}
        run: | # zizmor: ignore[adhoc-packages] they are our own files
          version=${GITHUB_REF_NAME#v}
          (cd dist && sha256sum --check SHA256SUMS)
          mkdir archive npm
          tar -xzf "dist/mendgate-$version-$MACHINE-unknown-linux-gnu.tar.gz" -C archive
          python3 -m venv wheel
          wheel/bin/pip install --no-index dist/mendgate-"$version"-*_"$MACHINE".whl
          wheel/bin/python -c 'import mendgate'
          npm install --prefix npm --offline --ignore-scripts --no-audit \
            "./dist/mendgate-$version.tgz" "./dist/mendgate-linux-$CPU-$version.tgz"

          git init -q shop
          cd shop
          printf 'def ships_free(total):\n    return total > 50\n' >cart.py
          cat >test_cart.py <<'END'
          import unittest

          from cart import ships_free


          class Shipping(unittest.TestCase):
              def test_it_is_free_from_fifty(self):
                  self.assertEqual([ships_free(49), ships_free(50), ships_free(51)], [False, True, True])
          END
          git add .
          git -c user.name=release -c user.email=release@example.invalid commit -qm 'Add the cart'
          for program in ../archive/mendgate ../wheel/bin/mendgate ../npm/node_modules/.bin/mendgate; do
            test "$("$program" --version)" = "mendgate $version"
            "$program" fix --yes -- python3 -m unittest
          done

  # A job for each place, so that one which fails can be run again alone. None of them runs the project's code.
  github:
    needs: try
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: notes
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag
          --title "mendgate ${GITHUB_REF_NAME#v}" --notes-file notes.md

  pypi:
    needs: github
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - name: Publish the wheels
        run: pipx run uv==0.14.0 publish --trusted-publishing always dist/*.whl

  npm:
    needs: github
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: "24" # its npm has trusted publishing
          package-manager-cache: false
      # The client comes last, so that nobody installs it while its program is missing.
      - name: Publish the npm packages
        run: |
          version=${GITHUB_REF_NAME#v}
          for name in mendgate-linux-x64 mendgate-linux-arm64 mendgate; do
            # An earlier attempt may have published it, and npm refuses a version twice.
            if [ "$(npm view "$name@$version" version 2>/dev/null)" != "$version" ]; then
              npm publish "./dist/$name-$version.tgz"
            fi
          done
