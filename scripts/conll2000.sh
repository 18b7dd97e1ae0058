#!/usr/bin/env bash
# Uchiumi's experiment on CoNLL-2000: a CRF against the line-gated CNF. Arguments go to cnflearn.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
need_conll2000
use_cnf ""
use_scratch
cnf compile

for algorithm in CRF-SGD CNF; do
    printf '\n== %s ==\n' "$algorithm"
    TIMEFORMAT='training: %R s'
    time cnflearn -a "$algorithm" "$@" conll2000 "$CNF_CORPORA/conll2000/train.txt" "$scratch/model"
    TIMEFORMAT='tagging: %R s'
    time cnftagger conll2000 "$scratch/model" "$CNF_CORPORA/conll2000/test.txt" >"$scratch/tagged"
    conlleval "$scratch/tagged"
done
