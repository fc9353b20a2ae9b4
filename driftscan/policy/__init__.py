"""Loads and checks the shipped rules and the user's policy."""
