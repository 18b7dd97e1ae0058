# shellcheck shell=bash
# Sourced by the other scripts: `use_cnf EXTRA` puts an installed cnf on PATH, making .venv if need be.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_cnf() {
    local extra=$1 venv=$root/.venv
    local stamp=$venv/.installed-${extra:-base}
    [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
    if ! cmp -s "$root/pyproject.toml" "$stamp"; then
        echo "Installing cnf into $venv" >&2
        "$venv/bin/python" -m pip install --quiet --editable "$root${extra:+[$extra]}" >&2
        cp "$root/pyproject.toml" "$stamp"
    fi
    PATH=$venv/bin:$PATH
}

# The folder of public corpora: $CNF_CORPORA, or else the one that get_data.sh fills.
CNF_CORPORA=${CNF_CORPORA:-$root/corpora}
[[ $CNF_CORPORA == /* ]] || CNF_CORPORA=$PWD/$CNF_CORPORA
export CNF_CORPORA

need_conll2000() {
    [ -f "$CNF_CORPORA/conll2000/train.txt" ] && return
    echo "No CoNLL-2000 in $CNF_CORPORA: run scripts/get_data.sh, or set CNF_CORPORA." >&2
    exit 1
}

use_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}
