#!/usr/bin/env bash
# Install cnf into Windows' Python under Wine, run the main job, then a quick part of the suite.
# Needs x86-64 Linux with Wine (Debian: wine and wine64) and micromamba. Arguments go to pytest, in place of that part.
# shellcheck source=scripts/foreign.sh
source "$(dirname "$0")/foreign.sh"
cd "$root" || exit

quick_tests=(
    tests/api/test_model.py
    tests/cli/test_log.py
    tests/cli/test_mistakes.py
    tests/corpus/test_encodings.py
    tests/native/test_compiler.py
    tests/native/test_kernel.py
    tests/native/test_windows_cache.py
    tests/network
    tests/storage
    tests/system
    tests/tagging/test_printer.py
    tests/test_main_job.py::test_results_do_not_depend_on_the_thread_count
)

# Wine cannot use every kind of file as a standard stream, but pipes always do.
windows() {
    wine "$@" < /dev/null 2>&1 | cat
}

set_up_wine() {
    export WINEPREFIX=$scratch/wine WINEDEBUG=-all
    # Use Microsoft's C library, which comes with Python. Never wait in a debugger, or offer Mono and Gecko.
    export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe,mscoree,mshtml="
    unset PYTHONPATH PYTHONDONTWRITEBYTECODE CNF_CACHE_DIR CNF_CORPORA CNF_GOLDEN
    windows winecfg -v win10
}

set_up_python() {
    CONDA_OVERRIDE_WIN=10 install_python win-64
    # Wine 8 lacks what these two call, and Python does without them.
    rm "$scratch/python/DLLs/_wmi.pyd"
    echo 'import _winapi; del _winapi.CopyFile2' > "$scratch/python/Lib/sitecustomize.py"
    windows "$scratch/python/python.exe" -m venv --without-pip "Z:$scratch/venv"
}

# pip reads markers as if for Linux, so colorama, which pytest needs on Windows, is named here.
install_libraries() {
    install_wheels win_amd64 "$scratch/venv/Lib/site-packages" colorama hatchling pip pytest
}

run_main_job() {
    windows cmd /c "cnflearn conll2000 data\\train.txt Z:$scratch/model"
    windows cmd /c "cnftagger conll2000 Z:$scratch/model data\\test.txt | conlleval" | tee "$scratch/scores"
    grep --quiet '^accuracy.*FB1:  9' "$scratch/scores"
    windows cmd /c "cnf compile" | tee "$scratch/kernels"
    grep --quiet site-packages "$scratch/kernels"  # the wheel brought them
}

clean_up() {
    WINEPREFIX=$scratch/wine wineserver --kill || true
    rm -rf "$scratch"
}

scratch=$(mktemp -d)
trap clean_up EXIT
set_up_wine
set_up_python
install_libraries
export WINEPATH=Z:$scratch/venv/Scripts
windows "$scratch/venv/Scripts/python.exe" -m pip install --quiet --no-index --no-build-isolation .
run_main_job
[ $# -gt 0 ] || set -- "${quick_tests[@]}"
windows "$scratch/venv/Scripts/python.exe" -P -m pytest -p no:cacheprovider "$@"
