"""Finds the error that ended a program, where no pattern knows it."""
