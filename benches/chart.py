"""Draw the README's table of speed-ups as docs/speed.svg: ``python benches/chart.py``."""

import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

ROOT = Path(__file__).parents[1]


def main():
    table = re.findall(r"^\| (.+) \| (.+) \| ([\d.]+)x \|$", (ROOT / "README.md").read_text(), re.M)
    labels = [f"{job}\nbeside {baseline}".replace("`", "") for job, baseline, _ in table]
    figure = Figure((7.5, 0.5 * len(table) + 0.5), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(labels, [float(ratio) for *_, ratio in table], height=0.6, color="#2b6cb0")
    axes.bar_label(bars, [f"{ratio}x" for *_, ratio in table], padding=3)
    axes.set(xscale="log", xlim=(1, 200), xlabel="times as fast as the peer, on 2 cores")
    axes.set_xticks([1, 10, 100], ["1", "10", "100"])
    axes.tick_params(axis="y", length=0, labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastig"}):
        figure.savefig(ROOT / "docs" / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
