"""The two maps of a scan. Both take and return plain values, so that any executor can run them."""
