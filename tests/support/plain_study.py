"""The default classifier outside a study, and a helper to compare studies."""

from fastig.models import fit_classifier


def predict_with_svm(train, y, test):
    """The default classifier's predictions. tests/linear checks its solver against LIBLINEAR."""
    return fit_classifier("svm", train, y).model.predict(test)


def get_untimed_rows(study):
    """The rows of ``study`` without their timings."""
    return [{name: row[name] for name in row if not name.endswith("_time")} for row in study.rows]
