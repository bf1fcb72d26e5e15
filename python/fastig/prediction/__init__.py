"""Prediction with a fitted text classifier. Nothing here loads scikit-learn."""

from fastig.prediction.explanation import Explanation
from fastig.prediction.model import TextModel

__all__ = ["Explanation", "TextModel"]
