#!/usr/bin/env bash
# Run ruff, mypy and pytest: every test with bounds checks, then the main ones without. Arguments go to pytest.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
use_cnf test
cd "$root" || exit

ruff check .
ruff format --check .
mypy
NUMBA_BOUNDSCHECK=1 cnf compile  # once, not in each of pytest's workers
pytest --numprocesses auto "$@"
env -u NUMBA_BOUNDSCHECK cnf compile
no_tests_chosen=5  # pytest's status when the arguments name none of the marked tests
pytest --numprocesses auto --unchecked "$@" || [ $? -eq $no_tests_chosen ]
