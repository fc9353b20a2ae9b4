"""Builds a trace from a reader's steps: each event once, with its agent, real author and outcome."""
