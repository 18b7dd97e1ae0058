# shellcheck shell=bash
# Sourced by the scripts that test other platforms: Python and cnf's dependencies for one of them, in $scratch.
# shellcheck source=scripts/env.sh
source "$(dirname "${BASH_SOURCE[0]}")/env.sh"

foreign_version=3.12

# install_python CONDA_PLATFORM
install_python() {
    micromamba create --quiet --yes --root-prefix "$scratch/mamba" --prefix "$scratch/python" \
        --platform "$1" --override-channels --channel conda-forge "python=$foreign_version"
}

# install_wheels PIP_PLATFORM FOLDER [MORE_PACKAGES...]
install_wheels() {
    local python=${PYTHON:-python3}
    local list='import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")'
    "$python" -c "$list" < "$root/pyproject.toml" > "$scratch/requirements.txt"
    "$python" -m pip install --quiet --platform "$1" --python-version $foreign_version --only-binary :all: \
        --no-compile --target "$2" --requirement "$scratch/requirements.txt" "${@:3}"
}
