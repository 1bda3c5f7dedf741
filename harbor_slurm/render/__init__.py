"""Puts diagnoses into words. `reports`, `pages` and `panel` render the templates under reports/: as text, as HTML
that stands alone, and as the panel. Most other modules prepare one command's report."""
