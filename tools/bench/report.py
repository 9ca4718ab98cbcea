"""Turns samples into a Markdown table and an SVG chart."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from statistics import median, quantiles

from tools.bench.cases import BY_NAME, Case
from tools.bench.frameworks import TITLES
from tools.bench.measure import Samples

Results = Mapping[str, Samples]  # By the name of the case.


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def duration(seconds: float) -> str:
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))
    size, unit = next((each for each in units if seconds >= each[0]), (1e-9, "ns"))
    return f"{three_digits(seconds / size)} {unit}"


def ratio(samples: Samples) -> float | None:
    """The best peer's median over ours."""
    peers = [median(values) for name, values in samples.items() if name != "oarlock"]
    return min(peers) / median(samples["oarlock"]) if peers else None


def _cell(case: Case, values: Sequence[float]) -> str:
    middle = median(values)
    text = f"{middle / 2**20:,.0f} MiB" if case.measure.is_memory else duration(middle)
    if len(values) < 2:
        return text
    low, _, high = quantiles(values, method="inclusive")
    return f"{text} ±{(high - low) / 2 / middle:.0%}"


def shown_ratio(advantage: float | None) -> str:
    """A loss is in bold."""
    if advantage is None:
        return ""
    return f"**{advantage:.2f}x**" if advantage < 1 else f"{advantage:.2f}x"


def table(results: Results) -> str:
    names = [name for name in TITLES if any(name in samples for samples in results.values())]
    rows = [["Work", *(TITLES[name] for name in names), "Ratio"]]
    rows.append(["---", *["---:"] * (len(names) + 1)])
    for case in BY_NAME.values():
        if samples := results.get(case.name):
            cells = [_cell(case, samples[name]) if name in samples else "" for name in names]
            rows.append([case.name, *cells, shown_ratio(ratio(samples))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def chart(results: Results) -> str:
    """A bar for each ratio, on a logarithmic scale."""
    bars = [
        (case, advantage)
        for case in BY_NAME.values()
        if case.name in results and (advantage := ratio(results[case.name])) is not None
    ]
    top, pitch, width = 52, 18, 860
    height = top + pitch * len(bars) + 10

    def x(value: float) -> float:
        return round(430 + 72 * math.log2(min(max(value, 0.25), 32)), 1)

    def text(left: float, y: int, anchor: str, content: str) -> str:
        return f'<text x="{left:g}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'

    def line(left: float, start: int, end: int, style: str) -> str:
        return f'<path d="M{left:g} {start}V{end}" {style}/>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, 18, "start", "The best peer's time or memory over oarlock's"),
    ]
    for mark in (0.25, 0.5, 1, 2, 4, 8, 16, 32):
        parts.append(line(x(mark), top - 6, height - 8, 'stroke="#ddd"'))
        parts.append(text(x(mark), top - 12, "middle", f"{mark:g}x"))
    for index, (case, advantage) in enumerate(bars):
        y = top + index * pitch
        left, right = sorted((x(1), x(advantage)))
        colour = "#2b7bba" if advantage >= 1 else "#d9730d"
        parts.append(text(275, y + 10, "end", case.name))
        parts.append(
            f'<rect x="{left:g}" y="{y}" width="{right - left:.1f}" height="12" fill="{colour}"/>'
        )
        parts.append(text(width - 8, y + 10, "end", f"{advantage:.2f}x"))
    return "\n".join([*parts, "</svg>\n"])
