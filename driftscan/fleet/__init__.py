"""Questions about many traces at once: rates, and what changed over time. Each answer is plain data, fit for JSON."""
