"""Pure statistics on a case's evidence: derived readings, speed, stalls and latency.

Unlike the engine, this package may name readings, events and tags.
"""
