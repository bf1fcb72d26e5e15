"""Counting data that is never in memory all at once.

A ``Source`` yields batches, which ``counter`` validates and counts. A ``CountAccumulator`` sums
their labels and tables. The n-grams of texts are spilled to disk until all batches have been read.
"""
