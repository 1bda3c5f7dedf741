# shellcheck shell=bash disable=SC2154
# slurmctld calls this as `mail -s SUBJECT ADDRESS`, with no PATH, and may kill it at any time.
patience=20

# The second case is a site's program that calls this one in turn.
if [[ -z $mail_program || ${HARBOR_MAIL_WRAPPED:-} ]]; then
    mail_program=/bin/mail
    [[ -x $mail_program ]] || mail_program=/usr/bin/mail
fi
export HARBOR_MAIL_WRAPPED=1

[[ $# == 3 && $1 == -s ]] || exec "$mail_program" "$@"
subject=${2//[[:cntrl:]]/ } address=$3 # the subject holds the job's name

tells_of_a_failure() {
    case ${SLURM_JOB_MAIL_TYPE:-} in
    Failed | Requeued) ;;
    Ended) [[ ${SLURM_JOB_STATE:-} != COMPLETED || ${SLURM_JOB_EXIT_CODE_MAX:-0} != 0 ]] ;;
    *) false ;;
    esac
}

send_with_diagnosis() {
    local body='' limit=()
    trap '' TERM HUP INT # when slurmctld's unit stops, only the wait ends
    read -r -d '' -t "$patience" body < <(
        trap - TERM HUP INT
        HARBOR_CONFIG=$config exec "$python" -I -m harbor_slurm.cli.failure_mail "$patience" "$subject" "$address"
    )
    (($? <= 128)) || kill -KILL $!
    [[ -x /usr/bin/timeout ]] && limit=(/usr/bin/timeout -s KILL 120) # as Slurm would
    printf %s "${body:+$body$'\n'}" | "${limit[@]}" "$mail_program" -s "$subject" "$address"
    ((PIPESTATUS[1] == 0)) || /usr/bin/logger -t harbor -p mail.err "$mail_program failed for job $SLURM_JOB_ID"
}

if tells_of_a_failure && [[ -x $mail_program && ! -p /dev/stdin && ! -s /dev/stdin ]]; then
    # In a process group of its own, so that it holds none of slurmctld's threads and outlives a reconfigure.
    set -m
    send_with_diagnosis </dev/null >/dev/null 2>&1 &
    exit 0
fi
exec "$mail_program" -s "$subject" "$address"
