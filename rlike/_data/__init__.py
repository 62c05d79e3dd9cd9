"""Data handling, wherever pandas or numpy would silently differ from R."""
