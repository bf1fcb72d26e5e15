"""The Python side of the core's linear solvers. Nothing here loads scikit-learn."""
