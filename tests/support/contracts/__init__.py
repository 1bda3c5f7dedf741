"""One contract test for each seam. Every back end must pass it."""
