"""Advice and blocks at the boundaries of an agent's work. Start at `service.py`."""
