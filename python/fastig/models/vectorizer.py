"""The scikit-learn transformer."""

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from fastig._utils.public import public
from fastig.text.ngram_vectorizer import Ngrams


@public("fastig")
class NgramVectorizer(Ngrams, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    # The options are the same, and so is their description.
    __doc__ = Ngrams.__doc__ and Ngrams.__doc__.replace("Ngrams(", "NgramVectorizer(")
    __repr__ = BaseEstimator.__repr__

    def _make_not_fitted_error(self, message: str) -> Exception:
        error: Exception = NotFittedError(message)
        return error
