"""Turns the text that other programs wrote into evidence."""
