#!/usr/bin/env bash
# Time our whole commands beside their peers. Run nothing else meanwhile. See --help.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
need_conll2000
use_cnf bench
cnf compile
exec python "$root/scripts/bench/headline.py" "$@"
