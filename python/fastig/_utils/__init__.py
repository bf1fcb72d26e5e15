"""Utilities that know nothing of features or classes."""
