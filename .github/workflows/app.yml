name: App

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The app runs on the Linux that built it and on later ones, so this is the oldest runner with years to go.
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Build on Linux
        if: runner.os == 'Linux'
        # As root, the launcher installs Qt's system libraries without asking.
        run: |
          sudo apt-get update -q
          sudo apt-get install -y -q xvfb xauth
          sudo env CI=true "PATH=$PATH" "LD_LIBRARY_PATH=$LD_LIBRARY_PATH" python main.py build
      - name: Build
        if: runner.os != 'Linux'
        run: python main.py build

      # Archives keep the links and permissions that an uploaded folder would lose.
      - name: Check and pack for Linux
        if: runner.os == 'Linux'
        run: |
          workbench/bundle/check.sh
          tar -C dist -cJf Quadric-Linux.tar.xz Quadric
      - name: Check and pack for Windows
        if: runner.os == 'Windows'
        run: |
          dist/Quadric/quadric.exe --check "$RUNNER_TEMP/console"
          "dist/Quadric/Quadric Workbench.exe" --check "$RUNNER_TEMP/window"
          7z a Quadric-Windows.zip ./dist/Quadric
      - name: Check and pack for macOS
        if: runner.os == 'macOS'
        run: |
          dist/Quadric.app/Contents/MacOS/quadric --check "$RUNNER_TEMP/check"
          ditto -c -k --keepParent dist/Quadric.app Quadric-macOS.zip

      - uses: actions/upload-artifact@v4
        with:
          name: Quadric-${{ runner.os }}
          path: Quadric-${{ runner.os }}.*
          if-no-files-found: error
