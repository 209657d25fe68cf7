# Builds what installs without Rust: wheels, one npm package for all platforms, and the command.
# A tag such as v0.1.0 also puts them in a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x64, module: libweirline_node.so }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64, module: libweirline_node.so }
          - { runner: macos-15, platform: darwin-arm64, module: libweirline_node.dylib }
          - { runner: macos-15-intel, platform: darwin-x64, module: libweirline_node.dylib }
          - { runner: windows-2022, platform: win32-x64, module: weirline_node.dll, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the wheel, and use it
        run: |
          pip wheel --no-deps --config-settings build-args=--compatibility=pypi --wheel-dir dist .
          pip install dist/*.whl
          weirline build --project-dir docs/examples/bank
      - name: Build Node's module and the command
        run: |
          cargo build --locked --release -p weirline -p weirline-node --features weirline/cli
          cp target/release/${{ matrix.module }} dist/weirline.${{ matrix.platform }}.node
          target/release/weirline ls --project-dir docs/examples/bank
          tar -czf dist/weirline-${{ matrix.platform }}.tar.gz LICENSE -C target/release weirline${{ matrix.suffix }}
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.platform }}
          path: dist

  gather:
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Pack the npm package
        working-directory: bindings-node
        run: |
          npm ci --include=dev
          npx tsc
          mv ../dist/*.node dist
          cp ../LICENSE .
          cp ../docs/node.md README.md
          npm pack --pack-destination ../dist
      - name: Use the npm package, and pack the crate
        run: |
          npm install --prefix "$RUNNER_TEMP/user" "$PWD"/dist/*.tgz
          "$RUNNER_TEMP/user/node_modules/.bin/weirline" build --project-dir docs/examples/bank
          cargo package --locked --allow-dirty --package weirline
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist
      - if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --notes-file CHANGELOG.md
