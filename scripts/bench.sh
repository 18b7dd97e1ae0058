#!/usr/bin/env bash
# Time cnf beside its peers. Run nothing else meanwhile.
#   bench.sh [headline] [--help]   the main job and each target, on CoNLL-2000
#   bench.sh matrix [--help]       every feature through every interface, on generated data
#   bench.sh peers [--help]        names in raw text: F1 against speed, beside CRFsuite, spaCy and a transformer
#   bench.sh text [--help]         raw text: accuracy by offsets, and speed beside spaCy
#   bench.sh encoder PART          pretrained encoders: speed beside transformers, or accuracy
#   bench.sh models [--help]       documents, the sizes of models, and hundreds of labels
#   bench.sh trust [--help]        calibration, noisy labels and --init
#   bench.sh chart                 redraw docs/speed.svg from docs/benchmarks.md
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
part=headline
case ${1:-} in headline | matrix | peers | text | encoder | models | trust | chart) part=$1 && shift ;; esac
[ "$part" != headline ] || need_conll2000
extras=bench
case $part in encoder | peers) extras=bench,encoder ;; esac
use_cnf "$extras"
[ "$part" = chart ] || cnf compile
exec python "$root/scripts/bench/$part.py" "$@"
