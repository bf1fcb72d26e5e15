"""From raw text to a matrix of n-gram counts.

Nothing here loads scikit-learn. Its transformer is :mod:`fastig.models.vectorizer`.
"""

from fastig.text.corpus import Corpus
from fastig.text.ngram_vectorizer import Ngrams

__all__ = ["Corpus", "Ngrams"]
