# shellcheck shell=bash
# Slurm takes one HealthCheckProgram, so the site's (often NHC) runs from here. Harbor's part only asks for
# a snapshot and does not wait for it, which leaves the 60 seconds to the site's.
within_deadline record healthcheck
run_site_scripts
