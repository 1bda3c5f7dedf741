# shellcheck shell=bash
# Harbor goes first: the site's Epilog may reset the GPUs, which wipes their counters.
within_deadline record epilog
run_site_scripts
