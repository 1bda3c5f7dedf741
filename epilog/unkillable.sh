# shellcheck shell=bash
# Harbor goes first: the site's program may reboot the node.
within_deadline record unkillable
run_site_scripts
