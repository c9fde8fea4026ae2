#!/usr/bin/env bash
# Builds the release from the history, with its own dependencies, and opens a data folder of its
# making with today's build. The release's build is kept in the folder given, for the next run.
set -euo pipefail
release=b3e68f3
dir=${1:?give a folder for builds of releases}/$release

if [ ! -e "$dir/built" ]; then
  rm -rf "$dir" && mkdir -p "$dir"
  git archive "$release" | tar --extract --directory "$dir"
  (
    cd "$dir"
    npm ci --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel error
    # Its server needs neither the console nor the client's types.
    for script in libs/{kernels,pipeline,store}/generate.ts tools/bundle.ts; do npx tsx "$script"; done
    touch built
  )
fi
FOREWARN_TEST_RELEASE_CLI=$dir/dist/cli.js npx vitest run tools/releases/upgrade.test.ts
