"""Every documented import path works in a new interpreter."""

import subprocess
import sys

import pytest

DOCUMENTED_NAMES = {
    "fastig": "rank score count compare Ranking Counts Study METHODS CPPD TermStrength Forward "
    "LengthBins STRATEGIES Binary OneVsAll OneVsNeighbor RoundRobin RandRobin ClassRatio Selector "
    "Union Intersection NgramVectorizer Batches Files mcdm __version__",
    "fastig.datasets": "make_reviews Reviews",
    "fastig.distributed": "OnWorkers",
    "fastig.evaluation": "Cell Choice Estimate McNemar ScoreStability SelectedFeatures Stability "
    "TTest",
    "fastig.io": "read write_svmlight Dataset FORMATS",
    "fastig.mcdm": "decide Decision METHODS",
    "fastig.models": "fit_classifier Classifier CLASSIFIERS Fit",
    "fastig.sampling": "sample_weights sample_rows limit_per_item group_by_item ItemGroups",
    "fastig.text": "Ngrams Corpus",
}


def run_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("module", DOCUMENTED_NAMES)
def test_names_are_attributes_after_import_fastig(module):
    names = ", ".join(f"{module}.{name}" for name in DOCUMENTED_NAMES[module].split())
    run_python(f"import fastig; {names}")


@pytest.mark.parametrize("module", DOCUMENTED_NAMES)
def test_names_can_be_imported_from_their_module(module):
    run_python(f"from {module} import {', '.join(DOCUMENTED_NAMES[module].split())}")
