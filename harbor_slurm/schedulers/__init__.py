"""The scheduler seam: its interfaces, and a folder for each scheduler that implements them.

`base` has what the server and the operator's commands use, `runtime` what the recorder uses on a node, `allocation`
what a job's own commands use, and `setup` what installs and checks the hooks. `backend` chooses the implementation.
"""
