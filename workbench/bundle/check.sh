#!/bin/sh
# Checks the built Linux app as a stranger would start it: on a bare display, from another folder, with no Python.
# Usage: workbench/bundle/check.sh [APP]
set -eu
app=$(realpath "${1:-$(dirname "$0")/../../dist/Quadric/quadric}")
work=$(mktemp -d)
cd "$work"
# shellcheck disable=SC2016  # the inner shell has the display
xvfb-run --auto-servernum --server-args="-screen 0 1600x1000x24" sh -c \
    'exec env -i DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" HOME="$PWD" LANG=C.UTF-8 PATH=/nowhere "$0" --check .' "$app"
echo "Its pictures and exports are in $work."
