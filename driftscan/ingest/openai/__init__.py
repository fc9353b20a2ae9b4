"""Readers for the OpenAI Agents SDK and for logs of the OpenAI API."""
