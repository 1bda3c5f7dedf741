#!/bin/bash
# Process 1 of a lab host, inside its new namespaces: host.sh LAB HOST ROOT [FOLDER-TO-HIDE...]
# ROOT is empty for this machine's Slurm, or an unpacked Debian tree that the host's programs chroot into.
set -eu
lab=$1 host=$2 root=$3
shift 3

hostname "$host"
if [[ $root ]]; then
    for folder in /dev /sys /tmp; do
        mount --rbind "$folder" "$root$folder"
    done
fi
mount -t proc proc "$root/proc"
mount -t tmpfs -o ro tmpfs "$root/sys/fs/cgroup" # Slurm must not touch the real cgroups
mount -t tmpfs tmpfs "$root/var/cache"
mount -n --bind "$lab/$host/disk" "$root/mnt"
mount -n --bind "$lab/slurm" "$root/etc/slurm"
for file in hosts passwd group; do
    mount -n --bind "$lab/etc/$file" "$root/etc/$file"
done
mount -n -t tmpfs -o mode=755 tmpfs "$root/run"
mkdir "$root/run/munge"

# The simulated machine's NVML goes where the loader looks, so that an empty environment finds it too.
${root:+chroot "$root"} /sbin/ldconfig -i -X -C /run/ld.so.cache /mnt/hardware
mount -n --bind "$root/run/ld.so.cache" "$root/etc/ld.so.cache"

for folder in "$@"; do
    mkdir -p "$root$folder"
    mount -n -t tmpfs -o mode=755 tmpfs "$root$folder"
done
echo ready
while :; do
    sleep 1000 &
    wait # which also reaps orphans
done
