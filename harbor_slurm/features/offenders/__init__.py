"""`harbor offenders`: finds nodes on which unrelated jobs fail too often, from accounting alone."""
