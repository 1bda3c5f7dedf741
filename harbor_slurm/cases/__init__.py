"""Builds cases from the store. A case is all the evidence about one job, or about some nodes, ready for diagnosis."""
