"""Readers for what LangGraph and LangSmith write."""
