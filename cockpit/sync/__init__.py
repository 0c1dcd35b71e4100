"""Reads the agents' logs and the working tree, and stores what they show."""
