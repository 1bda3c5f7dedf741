"""Readings over time: in a terminal, as small figures in HTML, and as the panel's full charts."""
