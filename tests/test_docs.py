"""The examples in the README, the docs and the docstrings run."""

import doctest
import importlib
import inspect
import pkgutil
import re
from annotationlib import Format
from operator import attrgetter
from pathlib import Path

import pytest
import sklearn

import fastig

ROOT = Path(__file__).parents[1]
CODE_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


# With its default setting, scikit-learn's own mutual_info_classif and vectorizers warn on SciPy 2.
@pytest.mark.filterwarnings(
    r"ignore:\w+_matrix is being replaced::sklearn.(utils._sparse|metrics|feature_extraction)"
)
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if CODE_BLOCK.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_code_blocks_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in CODE_BLOCK.findall(page.read_text("utf-8")):
        with sklearn.config_context(sparse_interface="spmatrix"):
            exec(compile(block, page.name, "exec"), namespace)


def test_relative_link_targets_exist():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_docstring_examples():
    modules = pkgutil.walk_packages(fastig.__path__, "fastig.")
    names = [module.name for module in modules if not module.name.endswith("__main__")]
    finder, runner, examples = doctest.DocTestFinder(), doctest.DocTestRunner(), {}
    for module in map(importlib.import_module, names):
        # A public object's __module__ is its import path, so testmod would skip it.
        for value in vars(module).values():
            if getattr(value, "__module__", "").startswith("fastig") and hasattr(value, "__name__"):
                found = finder.find(value, module=False, globs={value.__name__: value})
                examples |= {test.docstring: test for test in found if test.examples}
    results = [runner.run(test) for test in examples.values()]
    assert len(results) > 10
    assert sum(result.failed for result in results) == 0


def test_every_method_and_strategy_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [
        name for name in [*fastig.METHODS, *fastig.STRATEGIES] if f"`{name}`" not in manual
    ] == []


def iter_public_names():
    # These two modules also contain internal names.
    public_members = {"distributed": ["OnWorkers"], "mcdm": ["Decision", "METHODS", "decide"]}
    for name in dir(fastig):
        if inspect.ismodule(value := getattr(fastig, name)):
            yield from (f"{name}.{member}" for member in public_members.get(name) or value.__all__)
        else:
            yield name


def test_the_reference_lists_exactly_the_public_names():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    tables = re.findall(r"^\| Name \|.*?\n\n", page, re.DOTALL | re.MULTILINE)
    cells = re.findall(r"^\| (`.*?) \|", "".join(tables), re.MULTILINE)
    assert set(re.findall(r"`([\w.]+)[(`]", "".join(cells))) == set(iter_public_names())


def test_the_reference_has_every_option_of_rank():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    options = inspect.signature(fastig.rank).parameters.values()
    keywords = [option.name for option in options if option.kind is option.KEYWORD_ONLY]
    assert [name for name in keywords if f"`{name}`" not in page] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme] == []


def get_docstring_sections(value):
    """Map each numpydoc heading in the object's own docstring to its text."""
    _, *parts = re.split(r"^(.+)\n-{3,}$", inspect.cleandoc(value.__doc__ or ""), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


#: Plain records that only a study constructs. See Also names the method that returns each.
STUDY_RECORDS = {"Estimate", "McNemar", "ScoreStability", "SelectedFeatures", "Stability", "TTest"}


@pytest.mark.parametrize(
    "name", [n for n in iter_public_names() if callable(attrgetter(n)(fastig))]
)
def test_public_docstring_has_required_sections(name):
    value = attrgetter(name)(fastig)
    sections = get_docstring_sections(value)
    signature = inspect.signature(value, annotation_format=Format.STRING)
    required = {"See Also"} if value.__name__ in STUDY_RECORDS else {"See Also", "Examples"}
    # A result class has Attributes instead of Parameters, since users do not construct it.
    is_result = inspect.isclass(value) and "Attributes" in sections and "Parameters" not in sections
    if signature.parameters and not is_result:
        required.add("Parameters")
        headers = " ".join(re.findall(r"^\S[^:\n]*", sections.get("Parameters", ""), re.M))
        assert set(signature.parameters) - set(re.findall(r"\w+", headers)) == set()
    if inspect.isfunction(value):
        required |= {"Raises"} if signature.return_annotation == "None" else {"Raises", "Returns"}
    assert required - sections.keys() == set()
