#!/usr/bin/env bash
# The shipped templates' test scores, and what each part of the model adds. See --help.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
need_conll2000
use_cnf bench
cnf compile
exec python "$root/scripts/bench/accuracy.py" "$@"
