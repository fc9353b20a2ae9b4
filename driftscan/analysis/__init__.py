"""The three structures that a trace yields, and the detectors that question them."""
