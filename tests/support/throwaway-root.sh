#!/bin/bash
# Runs a command in a root that borrows a system's programs read-only, with no route out and no other processes:
# throwaway-root.sh SYSTEM ROOT COMMAND...    What the command writes stays in the folder ROOT.
set -eu
if (($$ != 1)); then
    exec unshare --mount --net --pid --fork --kill-child bash "$0" "$@"
fi
system=${1%/} root=$2
shift 2

if [[ ! -e $root/bin ]]; then
    mkdir -p "$root"/{borrowed/usr,dev,etc,opt,proc,run,tmp,usr/local/bin,var/lib/dpkg/{info,updates},var/log}
    for folder in bin sbin lib lib64 share; do
        [[ -d $system/usr/$folder ]] || continue
        mkdir "$root/usr/$folder"
        programs=("$system/usr/$folder"/*)
        ln -s "${programs[@]/#"$system"//borrowed}" "$root/usr/$folder"
        [[ $folder == share ]] || ln -s "usr/$folder" "$root/$folder"
    done
    rm -f "$root"/usr/{lib/systemd,share/{doc,bash-completion,zsh,fish},bin/harbor,bin/harbor-job} # a package writes these
    echo root:x:0:0::/tmp:/bin/sh >"$root/etc/passwd"
    echo root:x:0: >"$root/etc/group"
    touch "$root"/dev/{null,urandom}
fi
mount -n --bind -o ro "$system/usr" "$root/borrowed/usr"
mount -n --bind /dev/null "$root/dev/null"
mount -n --bind /dev/urandom "$root/dev/urandom"
mount -n -t proc -o ro proc "$root/proc"
ln -sfn /proc/self/fd "$root/dev/fd"
ip link set lo up
env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 /usr/sbin/chroot "$root" "$@"
