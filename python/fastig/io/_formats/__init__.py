"""One module per format, each with a function that yields the chunks of a ``Source``."""
