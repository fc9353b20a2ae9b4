"""What text and calls mean: constraints, their restatements, capabilities and sensitive values."""
