"""Read labelled texts and matrices from files, and write svmlight.

The modules ``chunks``, ``label_counts`` and ``cells`` are the internal interface that streaming
and the command line use. They are not public.
"""

from fastig.io._dataset import Dataset
from fastig.io._formats.svmlight_writer import write_svmlight
from fastig.io._read import read
from fastig.io.chunks import FORMATS

__all__ = ["FORMATS", "Dataset", "read", "write_svmlight"]
