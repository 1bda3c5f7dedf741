# shellcheck shell=bash disable=SC2154,SC2317
# An empty nudge, which only makes the correlator's next poll come sooner.
wake_correlator() {
    [[ $server =~ ^https?://(\[([0-9a-fA-F:.]+)\]|([A-Za-z0-9._-]+))(:([0-9]+))?/?$ ]] || return
    printf wake >"/dev/udp/${BASH_REMATCH[2]}${BASH_REMATCH[3]}/${BASH_REMATCH[5]:-8742}"
}

within_deadline wake_correlator
run_site_scripts
