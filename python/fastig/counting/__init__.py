"""From a matrix, texts or batches to the table of class by feature."""
