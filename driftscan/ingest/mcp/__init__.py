"""The reader for Model Context Protocol traffic."""
