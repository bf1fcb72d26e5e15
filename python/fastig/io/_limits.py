"""Upper bounds far above real use. Without them, a small file could exhaust the memory."""

MAX_FIELD_LENGTH = 2**27
MAX_FEATURES = 2**26
MAX_JSON_KEYS = 1000

# A file may decompress to the larger of these two bounds. The usual ratio for text is about 4.
MAX_DECOMPRESSED_BYTES = 2**25
MAX_COMPRESSION_RATIO = 200
