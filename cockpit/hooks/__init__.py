"""What agents call, with their payload on stdin. Start at `entry.py`."""

import os


def show_if_debugging() -> None:
    """Call it while handling an error. A hook prints none unless COCKPIT_DEBUG asks for it."""
    if os.environ.get("COCKPIT_DEBUG"):
        import traceback  # slow to import

        traceback.print_exc()
