"""The brief: its compiler, HANDOFF.md both ways, and delivery. Start at `service.py`."""
