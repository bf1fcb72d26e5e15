"""From a matrix to a table of counts, and from the table to scores."""
