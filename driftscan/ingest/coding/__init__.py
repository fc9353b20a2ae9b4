"""Readers for the logs of coding agents: Claude Code transcripts and Codex rollouts."""
