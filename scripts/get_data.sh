#!/usr/bin/env bash
# Download CoNLL-2000 and the Spanish part of CoNLL-2002 into $CNF_CORPORA, and check their hashes.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
exec "${PYTHON:-python3}" "$root/scripts/get_data.py" "$CNF_CORPORA"
