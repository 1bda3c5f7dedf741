# shellcheck shell=bash disable=SC2154
# Runs the scripts that slurm.conf named before Harbor, as Slurm would: a glob in reverse order, up to the
# first failure, whose exit status becomes ours.
run_site_scripts() {
    local pattern scripts i IFS=
    for pattern in "${site_scripts[@]}"; do
        slurm_runs_it "$pattern" && continue
        [[ $pattern == /* ]] || pattern=${slurm_conf%/*}/$pattern
        expand_in_c_order "$pattern"
        for ((i = ${#scripts[@]} - 1; i >= 0; i--)); do
            "${scripts[i]}" || return
        done
    done
}

expand_in_c_order() {
    local LC_ALL=C
    shopt -s nullglob
    # shellcheck disable=SC2206
    scripts=($1)
}

# Since 24.05 Slurm runs every line of a kind, so a line that was left in place must not be run twice.
slurm_runs_it() {
    local file line
    for file in "${files_with_site_lines[@]}"; do
        [[ $file == /* ]] || file=${slurm_conf%/*}/$file
        [[ -f $file ]] || continue
        while IFS= read -r line || [[ $line ]]; do
            [[ $line == *"$1"* ]] || continue
            line=${line%%#*}
            line=${line//[[:space:]\"]/}
            [[ ${line#*=} == "$1" && ${line,,} == "${slurm_key,,}="* ]] && return 0
        done <"$file"
    done
    return 1
}
