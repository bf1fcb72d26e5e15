"""The one place that knows older stored formats. It maps old plain data to current plain data.

Pickles of version 1 (fastig 0.1.0) name the modules and internal classes of that release. Those
modules no longer exist, so an import hook stands in for them: a public class resolves to its
current self, and an internal one to a record of its attributes. Each public object then passes its
state through :func:`migrate_state`.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from itertools import pairwise
from types import ModuleType
from typing import Any

type _State = dict[str, Any]

VERSION_KEY = "fastig_pickle_version"
PICKLE_VERSION = 2

#: The removed modules, with the current import path of each public name that they held.
_REMOVED_MODULES: dict[str, dict[str, str]] = {
    "fastig._inputs": {},
    "fastig._inputs.columns": {},
    "fastig._lasso": {"Lasso": "models.LassoClassifier"},
    "fastig.evaluation.design": {"Cell": "evaluation.Cell"},
    "fastig.evaluation.mcdm": {"Decision": "mcdm.Decision"},
    "fastig.evaluation.outcomes": {"Selected": "evaluation.SelectedFeatures"},
    "fastig.evaluation.significance": {name: f"evaluation.{name}" for name in ("McNemar", "TTest")},
    "fastig.evaluation.stability": {"Estimate": "evaluation.Estimate"},
    "fastig.scoring.counts": {"Counts": "Counts"},
    "fastig.scoring.greedy": {"Forward": "Forward"},
    "fastig.scoring.methods": {"CPPD": "CPPD", "TermStrength": "TermStrength"},
    "fastig.scoring.p_values": {},
    "fastig.scoring.strata": {"LengthBins": "LengthBins"},
    "fastig.scoring.terms": {},
    "fastig.selection.contest": {},
    "fastig.selection.criteria": {},
    "fastig.selection.selector": {name: name for name in ("Selector", "Union", "Intersection")},
    "fastig.streaming": {},
    "fastig.streaming.runs": {},
    "fastig.streaming.sources": {name: name for name in ("Batches", "Files")},
    "fastig.text.ngrams": {"Ngrams": "text.Ngrams"},
    "fastig.text.reading": {},
    "fastig.text.vectorizer": {"NgramVectorizer": "NgramVectorizer"},
}
#: The classes of ``fastig.models`` that have another name now.
RENAMED_MODELS = {"_OnCodes": "LabelEncodingClassifier"}
#: These replace the fingerprints of a study of version 1, which no current study can match.
VERSION_1_FINGERPRINTS: dict[str, str | None] = {"written_by": "0.1.0"}
_ONE_SIDED_METHODS = ("odds-ratio", "pmi", "cpd", "ppd", "cppd", "z-score")
_VERSION_1_LAYOUT = {
    "blocks": None,
    "leaked_row_count": 0,
    "class_values": None,
    "baselines": ["majority", "none"],
    "label_sets": None,
}
_TOKENIZER_FIELDS = ("tokenizer", "analyzer", "lowercase", "stop_words", "stem", "pos")


class _Record:
    """An internal object of version 1: its attributes, or the ``arguments`` of its constructor."""

    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> Any:
        record = super().__new__(cls)
        record.arguments = arguments
        return record


class _RemovedModuleFinder:
    """The last entry of ``sys.meta_path``, so it is asked only for modules that do not exist."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        if name not in _REMOVED_MODULES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_find_class, module.__name__)


def _find_class(module: str, name: str) -> Any:
    if not name.lstrip("_")[:1].isupper():
        raise AttributeError(f"module {module!r} exists only to load old pickles")
    if path := _REMOVED_MODULES[module].get(name):
        parent, _, name = f"fastig.{path}".rpartition(".")
        return getattr(import_module(parent), name)
    return type(name, (_Record,), {})


def install_import_hook() -> None:
    """Let ``pickle`` import the modules that pickles of version 1 name."""
    sys.meta_path.append(_RemovedModuleFinder())


def migrate_state(cls: type, state: _State) -> _State:
    """The pickled ``state`` of a ``cls`` in the current format, without its version key."""
    state = dict(state)
    version = state.pop(VERSION_KEY, 1)
    if version > PICKLE_VERSION:
        raise ValueError(
            f"This {cls.__name__} has pickle version {version}, and this fastig reads up to "
            f"{PICKLE_VERSION}. Upgrade fastig"
        )
    if version == 1:
        for base in cls.__mro__:
            if base.__module__.startswith("fastig") and base.__name__ in _FROM_VERSION_1:
                return _FROM_VERSION_1[base.__name__](state)
    return state


def migrate_text_options(options: Mapping[str, Any]) -> _State:
    """Upgrade the stored options of a vectorizer, a corpus or a table of texts."""
    migrated = dict(options)
    if "cross_boundaries" not in migrated:
        # In 0.1.0, n-grams crossed sentence ends, and "english" was scikit-learn's list.
        migrated["cross_boundaries"] = True
        if isinstance(stop_words := migrated.get("stop_words"), str) and stop_words == "english":
            migrated["stop_words"] = "sklearn"
    return migrated


def _migrate_ngrams(state: _State) -> _State:
    if (model := state.pop("_model", None)) is not None:
        config, clusters, vocabulary = model.arguments
        state["model"] = {
            "tokenizer": migrate_text_options(
                dict(zip(_TOKENIZER_FIELDS, config.arguments, strict=True))
            ),
            "clusters": clusters and clusters.__getnewargs__(),
            "vocabulary": vocabulary.__getnewargs__(),
        }
    return migrate_text_options(state)


def _migrate_corpus(state: _State) -> _State:
    options = migrate_text_options(state["_options"])
    return {"tokens": state["_core"].__getnewargs__(), "options": options}


def _migrate_table(table: Any) -> tuple[Any, ...]:
    return (*table.to_csr(), table.get_sizes(), table.n_features)


def _migrate_counts(state: _State) -> _State:
    columns, strata = state["_columns"], state["_strata"]
    names = columns.source
    if isinstance(names, _Record):  # One buffer of UTF-8.
        text, starts = vars(names)["text"].data, vars(names)["starts"]
        names = [str(text[start:end], "utf-8") for start, end in pairwise(starts)]
    ngram_fields = ("vectorizer", "extent", "clustering") if hasattr(columns, "extent") else ()
    return {
        **{name: state[name] for name in ("classes", "basis", "present_above", "multilabel")},
        "table": _migrate_table(state["_raw"]),
        "document_weights": state["_documents"],
        "names": names,
        "ngrams": {name: getattr(columns, name) for name in ngram_fields} or None,
        "class_order": state["_order"],
        "is_weighted": state["_weighted"],
        "is_balanced": state["_balanced"],
        "strata": strata
        and {name: getattr(strata, name) for name in ("strata", "classes", "labels", "edges")}
        | {"table": _migrate_table(strata.table)},
    }


def _migrate_ranking(state: _State) -> _State:
    counts, test = state["_counts"], state["_test"]
    # The two groups of a binary strategy were not stored, only the factor from score to statistic.
    if not isinstance(test, str):
        test = counts if test.dof == len(counts.classes) - 1 else float(test.factor)
    arrays = {name: state[name] for name in ("indices", "scores", "names", "votes", "method")}
    return arrays | {"counts": counts, "tested_counts": test}


def _migrate_method(method: Any) -> Any:
    """The name or the function that an internal method object stands for."""
    if not isinstance(method, _Record):
        return method
    stored = vars(method)
    return stored.get("function") or stored.get("name") or type(method).__name__[1:].lower()


def _migrate_aggregate(method: Any, options: Mapping[str, Any]) -> Any:
    """In version 1, a one-sided score ranked both groups of ``Binary``, as ``"max"`` does now."""
    has_positive = getattr(options["strategy"], "positive", None) is not None
    is_one_sided = getattr(method, "name", method) in _ONE_SIDED_METHODS
    return options["aggregate"] or ("max" if has_positive and is_one_sided else None)


def _migrate_selector(state: _State) -> _State:
    state["method"] = _migrate_method(state["method"])
    state["aggregate"] = _migrate_aggregate(state["method"], state)
    if "_evidence" not in state:
        return state
    criteria, evidence = state.pop("_criteria"), state.pop("_evidence")
    values, columns, max_k = evidence.fitted, None, None
    if evidence.picks is not None:
        selection, max_k = evidence.picks
        columns, values, _ = selection.arguments
    options = ("strategy", "aggregate", "order", "min_class_count", "fdr", "seed")
    method = _migrate_method(criteria.method)
    criteria.aggregate = _migrate_aggregate(method, vars(criteria))
    state["fitted"] = {
        "method": method,
        "options": {name: getattr(criteria, name) for name in options},
        "counts": evidence.counts,
        "scores": None if values is None else (values, columns, max_k),
        "rankings": state.pop("_rankings"),
    }
    return state


def _rename_attribute(old_name: str, new_name: str, state: _State) -> _State:
    return {new_name if name == old_name else name: value for name, value in state.items()}


def _migrate_study(state: _State) -> _State:
    """The attribute names of version 1 are the keys of the study file."""
    return {
        "metric": state["metric"],
        "metadata": vars(state["_layout"]) | _VERSION_1_LAYOUT,
        "fold_results": [
            vars(result) | {"selected": vars(result.selected), "trial": vars(result.trial)}
            for result in state["_outcomes"].values()
        ],
        "fingerprints": VERSION_1_FINGERPRINTS,
        "stabilities": {},  # Version 1 did not measure stability on disjoint rows.
    }


#: The lasso classifier had no options, and took one class per row.
_LASSO_ATTRIBUTES = {
    "C": 1.0,
    "tol": 1e-8,
    "fit_intercept": True,
    "class_weight": None,
    "warm_start": False,
    "n_jobs": None,
    "multilabel_": False,
}
_FROM_VERSION_1: dict[str, Callable[[_State], _State]] = {
    "Ngrams": _migrate_ngrams,
    "Classifier": lambda state: state | {"n_jobs": None},
    "LassoClassifier": lambda state: state | _LASSO_ATTRIBUTES,
    "Corpus": _migrate_corpus,
    "Counts": _migrate_counts,
    "Ranking": _migrate_ranking,
    "SelectedFeatures": lambda state: state | {"points_to": []},
    "Selector": _migrate_selector,
    "Study": _migrate_study,
    "Union": partial(_rename_attribute, "_ranking", "ranking"),
    "Intersection": partial(_rename_attribute, "_ranking", "ranking"),
    "Batches": partial(_rename_attribute, "_is_spent", "_is_exhausted"),
    "Files": partial(_rename_attribute, "_options", "read_options"),
}


def migrate_study_header(header: dict[str, Any]) -> dict[str, Any]:
    """Upgrade the header of a study file. Version 1 recorded no metric, groups or copies."""
    if header["version"] != 1:
        return header
    return header | {
        "version": 2,
        "fingerprints": VERSION_1_FINGERPRINTS,
        "metric": "macro_f1",
        "layout": header["layout"] | _VERSION_1_LAYOUT,
    }
