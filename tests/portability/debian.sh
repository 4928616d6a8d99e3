# shellcheck shell=bash
# Bare Debian systems in folders, for the trials. Source this in the top folder, as root.

# Usage: in_root FOLDER USER COMMAND
# The command gets an empty environment, and its mounts end with it.
in_root() {
    # shellcheck disable=SC2016 # The inner shell fills these in.
    unshare --mount --uts sh -ec 'mount -t proc proc "$1/proc"; mount --rbind /sys "$1/sys"; mount --rbind /dev "$1/dev"
        hostname localhost
        exec chroot --userspec="$2" "$1" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/home/"$2" \
            OMP_NUM_THREADS="$OMP_NUM_THREADS" bash -eo pipefail -c "cd; $3"' sh "$@"
}

# Usage: bare_root FOLDER SUITE PACKAGE...
bare_root() {
    local mirror
    [[ ! -e $1/is-ready ]] || return 0
    # shellcheck disable=SC2016 # apt fills this in.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    mkdir -p "$1"
    [[ -x $1/usr/bin/apt-get ]] || debootstrap --variant=minbase "$2" "$1" "$mirror" >"$1.log"
    mkdir -p "$1/home/root"
    echo "127.0.0.1 localhost" >"$1/etc/hosts"
    in_root "$1" root "useradd --create-home user; apt-get -qq update
        DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends ${*:3}" >>"$1.log" 2>&1
    touch "$1/is-ready"
}

# Usage: readme_example NUMBER
readme_example() { awk -v wanted="$1" '/^    / { count += !inside; if (count == wanted) print } { inside = /^    / }' README.md; }
