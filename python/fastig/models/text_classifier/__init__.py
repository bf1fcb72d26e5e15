"""``TextClassifier``: linear margins, their calibration, and a decision rule."""
