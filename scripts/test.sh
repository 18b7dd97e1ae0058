#!/usr/bin/env bash
# Run ruff, mypy and pytest. Arguments go to pytest.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
use_cnf test
cd "$root" || exit

ruff check .
ruff format --check .
mypy
NUMBA_BOUNDSCHECK=1 cnf compile  # once, not in each of pytest's workers
pytest --numprocesses auto "$@"
