"""Class counts, significance tests, stability measures and the bootstrap."""
