"""Renders the findings in the store: as JSON, as HTML and for the terminal."""
