# Builds the binaries, the wheels and the page. A tag such as v1.2.3 also makes a draft release of them.
name: Release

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
  binary:
    strategy:
      matrix:
        include:
          # A binary needs at least the glibc that it was built with. These have 2.28, as the wheels do.
          - { runner: ubuntu-24.04, name: linux-x86_64, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { runner: ubuntu-24.04-arm, name: linux-aarch64, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { runner: macos-15-intel, name: macos-x86_64 }
          - { runner: macos-15, name: macos-aarch64 }
          - { runner: windows-2025, name: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install rustup, which the containers lack
        if: matrix.container
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable install --locked --path . --root built
      - name: Run the main job
        run: built/bin/protoprofile fixtures/trace.pb out.pprof
      - name: Pack
        env:
          NAME: protoprofile-${{ matrix.name }}
        run: |
          mkdir "$NAME"
          cp built/bin/protoprofile* README.md LICENSE descriptors/LICENSE-* "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.name }}
          path: protoprofile-*.tar.gz

  wheel:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2_28"
          rust-toolchain: stable
      - name: Run the command and the module
        run: |
          pip install --no-index --find-links dist protoprofile
          protoprofile fixtures/trace.pb out.pprof
          python -c 'import protoprofile; assert protoprofile.profile("fixtures/trace.pb").rows'
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  page:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install -y clang llvm
      - run: rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown
      - run: python3 bindings/web/build.py protoprofile.html
        env:
          RUSTUP_TOOLCHAIN: stable
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: protoprofile.html

  release:
    if: github.ref_type == 'tag'
    needs: [binary, wheel, page]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cd dist
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "$GITHUB_REF_NAME" -- *
