"""The web panel: signing in, and one module for each page. The templates are under reports/panel/."""
