"""Finds and decodes log files, and assembles their records into traces."""
