"""A study as terminal tables, as JSON and as a self-contained page."""
