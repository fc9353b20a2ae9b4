"""Synthetic fleets: real LangGraph graphs, played by a scripted model."""
