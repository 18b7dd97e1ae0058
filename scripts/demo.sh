#!/usr/bin/env bash
# Train, tag and score the sample in data/.
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
use_cnf ""
use_scratch

cnflearn conll2000 "$root/data/train.txt" "$scratch/model"
cnftagger conll2000 "$scratch/model" "$root/data/test.txt" | conlleval
