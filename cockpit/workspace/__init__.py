"""The facade that front ends call (`workspace.py`), and the read-only views that they show."""
