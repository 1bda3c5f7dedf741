"""The panel: who is asking, and what each page shows them. The templates are under reports/panel/."""
