"""Everything that the server keeps: evidence, jobs, incidents and the audit log.

`store.Store` holds one repository for each kind of record. The repositories speak portable SQL to the `Database` of
`base.py`, and `backend.py` chooses which database that is.
"""
