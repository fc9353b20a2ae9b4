"""The models: where their files are, and how they answer questions. Only `models.py` imports torch."""
