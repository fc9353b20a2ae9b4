"""Readers of span trees: OpenTelemetry and Langfuse."""
