"""init, uninit and doctor."""
