# shellcheck shell=bash
# Environments from conda-forge, for the bundle and the trials. Source this in the top folder.

# Usage: conda_environment NAME
# Makes build/conda/NAME from its line in build-aux/conda-packages, unless it is there, and prints its path.
conda_environment() {
    local folder=$PWD/build/conda/$1 packages
    read -ra packages <<<"$(sed -n "s/^$1 //p" build-aux/conda-packages | tr '\n' ' ')"
    if [[ $(cat "$folder/packages" 2>/dev/null) != "${packages[*]}" ]]; then
        command -v micromamba >/dev/null || { echo "micromamba is not on PATH, and is needed for $1" >&2 && return 2; }
        rm -rf "$folder"
        micromamba create --quiet --yes --prefix "$folder" --override-channels -c conda-forge "${packages[@]}" >&2 ||
            return
        echo "${packages[*]}" >"$folder/packages"
    fi
    echo "$folder"
}
