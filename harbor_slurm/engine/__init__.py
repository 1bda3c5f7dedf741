"""Case + signatures -> diagnosis. No I/O and no clock."""
