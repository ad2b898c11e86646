"""One self-contained HTML page about a state or some files."""
