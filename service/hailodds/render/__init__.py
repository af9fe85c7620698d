"""Numbers and tables as text, for the terminal and for HTML pages."""
