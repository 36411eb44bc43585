#!/bin/bash
# Usage: check-edited.sh FOLDER COMMAND
# Copies the demo tree to FOLDER, runs COMMAND there, then checks m.toml. Prints
# the diagnostics without their quoted lines, and the exit status.
set -eu
rm -rf "$1"
cp -r "$(dirname "$0")/demo" "$1"
cd "$1"
eval "$2"
status=0
fam-opt m.toml --family-check=root=. -o /dev/null 2>log || status=$?
grep -aE '(error|warning|note): |^(\[\[family|values =|how =|files =)' log || true
echo "exit $status"
