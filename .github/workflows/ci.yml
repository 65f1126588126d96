name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - name: Allow the tests their private network
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup update stable
      - run: .ci/run

  # The scenarios on the real hosts need Linux's network namespaces, so these systems run the other tests.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update
      - run: cargo test --locked --no-fail-fast

  bundle:
    if: github.ref_type == 'tag'
    needs: [linux, other-systems]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Allow the tests their private network
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup update stable
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: scripts/test-release
      - uses: actions/upload-artifact@v7
        with:
          name: bundle
          path: |
            target/bundle/rotate-*.tar.gz
            target/bundle/SHA256SUMS

  # The binaries are all built on x86-64 Linux. None is published before it has run on its own system.
  try-bundle:
    needs: bundle
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: bundle
          path: target/bundle
      - run: scripts/try-bundle target/bundle/rotate-*.tar.gz
        shell: bash

  publish:
    needs: try-bundle
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: bundle
          path: target/bundle
      - run: gh auth setup-git
      - run: scripts/publish "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
