"""Cases from files, and from the digests of jobs' output."""
