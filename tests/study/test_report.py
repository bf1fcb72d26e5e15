"""The figures show the study's numbers, and the page keeps users' text as text."""

import base64
import io
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, VarianceThreshold, chi2
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import MultinomialNB

import fastig
from fastig.report import canvas
from fastig.report.top_features import plot_top_features

pytest.importorskip("matplotlib")


class PageParser(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.drawn = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if source := dict(attributes).get("src"):
            svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
            self.drawn.append(list(ElementTree.fromstring(svg).itertext()))

    def handle_data(self, data):
        if data.strip() and self.lasttag not in ("style", "title"):
            self.texts.append(data)


def get_line_values(study, method, name):
    return np.array([study.values({"method": method, "k": k}, name).mean(0) for k in (20, 80)])


def test_quality_plot_shows_the_means(study):
    figure = study.plot.quality("accuracy", method="chi2")
    line = figure.axes[0].lines[0]
    assert list(line.get_xdata()) == [20, 80]
    assert list(line.get_ydata()) == pytest.approx(get_line_values(study, "chi2", "accuracy"))
    names = [text.get_text().partition(":")[0] for text in figure.legends[0].get_texts()]
    assert names == ["chi2", "none", "majority"]


def test_report_rejects_a_non_html_extension(study, tmp_path):
    with pytest.raises(ValueError, match=r"not match \.pdf"):
        study.report(tmp_path / "study.pdf")
    assert not list(tmp_path.iterdir())


def test_an_installed_font_supplies_the_glyphs_that_the_default_lacks(monkeypatch):
    def draw():
        ranking = fastig.rank([[1], [0]], [0, 1], names=["\N{CIRCLED LATIN CAPITAL LETTER A}"])
        plot_top_features(ranking).savefig(io.BytesIO())

    monkeypatch.setattr(canvas, "_FALLBACK_FONTS", ["No Such Font"])
    with pytest.warns(UserWarning, match="missing from font"):
        draw()
    monkeypatch.setattr(canvas, "_FALLBACK_FONTS", ["No Such Font", "STIXGeneral"])
    draw()  # A warning would fail the test.


def test_precision_recall_plot_shows_the_class_means(study):
    panels = study.plot.precision_recall(2, method="mig").axes
    for axes, name in zip(panels, ["precision", "recall"], strict=True):
        assert list(axes.lines[0].get_ydata()) == pytest.approx(
            get_line_values(study, "mig", name)[:, 1]
        )
    with pytest.raises(ValueError, match="no class 9"):
        study.plot.precision_recall(9)
    with pytest.raises(ValueError, match="No successful cell has"):
        study.plot.precision_recall(method="gini")


def test_coverage_and_scores_match_the_ranking(X, y):
    study = fastig.compare(X, y, "mig", k=200, cv=[(range(600), range(600, 900))])
    ranking = fastig.rank(X[:600], y[:600], k=200)
    widths = [bar.get_width() / 100 for bar in study.plot.coverage().axes[0].patches]
    assert widths == pytest.approx(list(ranking.coverage.values()))
    drawn = {x for line in study.plot.scores().axes[0].lines for x in line.get_xdata()}
    for scores in ranking.scores_by_class.values():
        assert set(np.quantile(scores, [0, 0.25, 0.5, 0.75, 1], method="lower")) <= drawn


def test_ranks_plot_shows_the_decisions(study):
    choice = study.decide(["gra", "vikor"])
    actual = [int(text.get_text()) for text in study.plot.ranks(choice).axes[0].texts]
    assert actual == [row[name] for row in choice.rows for name in ("gra_rank", "vikor_rank")]


def test_the_page_begins_with_the_verdict(study, tmp_path):
    study.report(tmp_path / "study.html", study.decide(weights={"quality": 1}))
    page = PageParser(tmp_path / "study.html")
    assert page.texts[1 : 1 + len(study.verdict)] == study.verdict
    assert any("weights: quality 100%" in text for text in page.texts)
    assert len(page.drawn) == 5


def render_texts(study, tmp_path, choice=None):
    study.report(tmp_path / "study.html", choice)
    return PageParser(tmp_path / "study.html").texts


def test_the_page_highlights_only_the_winner_of_the_verdict(study, tmp_path):
    choice = study.decide(weights={"n_features" if study.best.k == 80 else "stability": 1})
    assert choice.best != study.best
    texts, winner = render_texts(study, tmp_path, choice), study.label(study.best)
    assert not any("Chosen" in text for text in texts)
    rank = choice.labels.index(winner) + 1
    assert any(text.startswith(f"{winner} ranks {rank} of 6") for text in texts)
    rows = (tmp_path / "study.html").read_text("utf-8").split('<tr class="winner"><td>')[1:]
    assert [row.partition("<")[0] for row in rows] == [winner] * 3


def test_a_method_has_one_color_in_all_figures(study):
    colors = [line.get_color() for line in study.plot.quality().legends[0].legend_handles[:3]]
    assert len(set(colors)) == 3
    for method, color in zip(["mig", "chi2", "df"], colors, strict=True):
        for plot in (study.plot.quality, study.plot.precision_recall):
            assert plot(method=method).axes[0].lines[0].get_color() == color
        bars = study.plot.coverage(method=method).axes[0].patches
        boxes = study.plot.scores(method=method).axes[0].patches
        assert {patch.get_facecolor() for patch in [*bars, *boxes]} == {color}
        assert len({bar.get_hatch() for bar in bars}) == 2


def test_ticks_are_the_tested_sizes_and_random_is_a_line(X, y):
    options = {"k": [7, 30, 31, 250], "baselines": "random", "classifier": "naive-bayes"}
    study = fastig.compare(X, y, "mig", cv="2:1", **options)
    figure = study.plot.quality()
    for axes in [*figure.axes, *study.plot.precision_recall().axes]:
        assert axes.get_xticks().tolist() == options["k"]
        assert [text.get_text() for text in axes.get_xticklabels()] == ["7", "", "31", "250"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["mig", "random"]
    expected = [study.mean(study.cell("random", k=k), "macro_f1") for k in options["k"]]
    assert list(figure.axes[0].lines[1].get_ydata()) == expected


def test_a_long_legend_does_not_shrink_the_axes(X, y):
    methods = {f"{index} " + "long label " * 9: "df" for index in range(16)}
    figure = fastig.compare(X, y, methods, k=9, classifier="naive-bayes", cv="2:1").plot.quality()
    figure.draw_without_rendering()
    assert figure.axes[0].get_position().height * figure.get_figheight() > 3


def test_confusion_matrix_and_feature_classes_match_the_oracles(X, y, tmp_path):
    options = {"classifier": "naive-bayes", "cv": [(range(600), range(600, 900))], "baselines": []}
    ranking = fastig.rank(X[:600], y[:600], k=25)
    model = MultinomialNB().fit(X[:600][:, ranking.indices], y[:600])
    expected = confusion_matrix(y[600:], model.predict(X[600:][:, ranking.indices]))
    fastig.compare(X, y, "mig", k=25, output=tmp_path / "study.jsonl", **options)
    text = "|".join(render_texts(fastig.Study.load(tmp_path / "study.jsonl"), tmp_path))
    assert "|".join(map(str, np.column_stack([np.unique(y), expected]).ravel())) in text
    assert "|".join(map("{}|{}".format, ranking.indices, ranking.points_to, strict=True)) in text

    selected = fastig.compare(X, y, SelectKBest(chi2), **options).selected("SelectKBest")
    everything = fastig.rank(X[:600], y[:600], k=X.shape[1])
    classes = dict(zip(everything.indices, everything.points_to, strict=True))
    assert selected.points_to == [classes[column] for column in selected.columns]


def test_confusion_matrix_of_many_classes_is_truncated(X, tmp_path):
    study = fastig.compare(X, np.arange(900) % 30, "mig", k=9, classifier="naive-bayes", cv="2:1")
    assert any("the 20 of 30 classes" in text for text in render_texts(study, tmp_path))


def test_a_study_without_feature_classes_has_a_page(tmp_path):
    study = fastig.Study.load(Path(__file__).parents[1] / "compatibility/0.1.0/study.jsonl")
    selected, text = study.selected(study.best), "|".join(render_texts(study, tmp_path))
    assert selected.points_to == []
    assert "|".join(selected.features) in text
    assert "Confusion matrix" in text


def test_features_and_labels_stay_text(X, y, tmp_path):
    labels = [r"$\nosuch{$", "<script>x</script>", "_好评", "bell\a"]
    names = [f"<b>{column}</b>&amp;" for column in range(X.shape[1])]
    methods = {"_$a^$<i>": "mig", "plain": VarianceThreshold(0.3)}
    study = fastig.compare(X, np.array(labels)[y - 1], methods, k=9, names=names, cv="2:1")
    study.report(tmp_path / "study.html")
    page = PageParser(tmp_path / "study.html")
    assert not page.tags & {"script", "b", "i", "link"}
    assert {*labels[:3], r"bell\x07"} <= set(page.texts) & set(page.drawn[3])
    assert study.selected(study.best).features[0] in page.texts
    assert "_$a^$<i>" in page.drawn[0]
    study.plot.precision_recall(labels[0]).savefig(io.BytesIO())


def test_a_study_in_which_every_selection_failed_has_a_page(X, y, tmp_path):
    with pytest.warns(UserWarning, match="failed"):
        study = fastig.compare(X, y, SelectKBest(lambda X, y: {}["<why>"]), cv=2)
    study.report(tmp_path / "study.html")
    assert "SelectKBest, k=10: KeyError: '<why>'" in PageParser(tmp_path / "study.html").texts
