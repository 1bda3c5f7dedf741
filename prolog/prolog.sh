# shellcheck shell=bash
# The site's Prolog goes first: it may reset the GPUs that Harbor is about to read.
run_site_scripts || exit
within_deadline record prolog
exit 0
