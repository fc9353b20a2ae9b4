"""driftscan's own form, for frameworks that write no other. docs/neutral-form.md is its specification."""
