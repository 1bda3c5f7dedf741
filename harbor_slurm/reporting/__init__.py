"""Turns diagnoses into text."""
