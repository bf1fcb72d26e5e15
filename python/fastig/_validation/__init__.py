"""Validation of matrices, labels, weights, texts and options."""
