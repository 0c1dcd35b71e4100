"""The release, and the versions of what it writes."""

__version__ = "0.2.0"

FORMAT_VERSION = 1
"""Of the files in `.cockpit/`."""

CACHE_VERSION = "1.a82efaee"
"""Of everything in `index.db`, and of each `StateFile` that is `rebuilt`. Any other value, or
another release, discards them.

Raise the number when a saved value changes its meaning. The rest is a digest of the saved types,
which `tests/store/test_cache_version.py` gives you when one changes.
"""

CACHE_STAMP = f"{__version__} {CACHE_VERSION}"
