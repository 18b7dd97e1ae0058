#!/usr/bin/env bash
# Check that Linux on 64-bit Arm gives the same tags as this machine, and that every kernel compiles for macOS on Arm.
# Needs micromamba, and Debian's qemu-user, libc6-arm64-cross and libstdc++6-arm64-cross.
# shellcheck source=scripts/foreign.sh
source "$(dirname "$0")/foreign.sh"
command -v cnf > /dev/null || use_cnf ""
use_scratch
cd "$root" || exit

install_python linux-aarch64
install_wheels manylinux_2_28_aarch64 "$scratch/python/lib/python$foreign_version/site-packages"
# Python takes this script for itself, so the compilers that it starts are emulated too.
arm_python=$scratch/python/bin/emulated
cat > "$arm_python" <<END
#!/bin/sh
exec qemu-aarch64 -L "${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}" -0 "\$0" "$scratch/python/bin/python" "\$@"
END
chmod +x "$arm_python"

on_arm() {
    CNF_CACHE_DIR=$scratch/cache "$arm_python" -c 'from cnf.cli.main import cnf; cnf()' "$@"
}

cnf learn conll2000 data/train.txt "$scratch/model"
cnf tag -m "$scratch/model" data/test.txt > "$scratch/tags"
on_arm tag -m "$scratch/model" data/test.txt | cmp - "$scratch/tags"
echo "Linux on Arm gives the same tags"
python scripts/compile_for_macos.py
