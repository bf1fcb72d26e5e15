"""Copies among rows, and folds that keep them together."""
