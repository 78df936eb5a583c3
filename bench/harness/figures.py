"""Formats measurements as Markdown tables and as a chart, and inserts them into a page."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from html import escape
from statistics import geometric_mean

from harness.peers import SUBJECT

# By driver name: a measurement, or the reason that it is missing.
Row = dict[str, float | str]


@dataclass(frozen=True)
class Table:
    key: str  # identifies the table in saved results
    title: str
    rows: dict[str, Row]
    baseline_peer: str | None = None  # the peer to compare with, if not the best on each row
    is_rate: bool = False  # higher is better
    has_ratios: bool = True
    has_mean: bool = True

    def compute_ratio(self, row: Row) -> float | None:
        """Above 1 where the subject is faster."""
        figures = {name: cell for name, cell in row.items() if not isinstance(cell, str)}
        subject_value = figures.pop(SUBJECT, None)
        peers = [cell for name, cell in figures.items() if self.baseline_peer in (None, name)]
        if not subject_value or not peers:
            return None
        return subject_value / max(peers) if self.is_rate else min(peers) / subject_value

    @property
    def ratios(self) -> dict[str, float]:
        return {
            name: ratio for name, row in self.rows.items() if (ratio := self.compute_ratio(row))
        }

    def format_mean(self) -> str:
        ratios = self.ratios
        missing = f" ({len(ratios)} of {len(self.rows)})" if len(ratios) < len(self.rows) else ""
        return f"{geometric_mean(ratios.values()):.2f}{missing}" if ratios else "-"

    def format_markdown(self) -> str:
        drivers = list(next(iter(self.rows.values())))
        lines = [[self.title, *drivers], ["---", *["--:"] * len(drivers)]]
        lines += [[name, *map(_format_cell, row.values())] for name, row in self.rows.items()]
        if self.has_ratios:
            ratios = [_format_ratio(self.compute_ratio(row)) for row in self.rows.values()]
            last_column = [f"Speed-up over {self.baseline_peer or 'best'}", "--:", *ratios]
            lines = [[*line, last] for line, last in zip(lines, last_column, strict=True)]
        if self.has_ratios and self.has_mean:
            lines.append(["Geometric mean", *[""] * len(drivers), self.format_mean()])
        return _format_rows(lines)


def _format_rows(lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _format_cell(cell: float | str) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2 if cell >= 1 else 3}f}"


def _format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}" if ratio >= 1 else f"**{ratio:.2f}, a loss**"


def format_summary(tables: list[Table]) -> str:
    """Reduces each table with ratios to one row, and prints the others in full."""
    lines = [["Measure", "Against", "Mean speed-up", "Lowest"], ["---", "---", "--:", "---"]]
    for table in tables:
        if table.has_ratios and (ratios := table.ratios):
            name, lowest = min(ratios.items(), key=lambda item: item[1])
            peer = table.baseline_peer or "best peer"
            title = table.title.partition(" in ms")[0].partition(", in ")[0].rstrip(",")
            lines.append([title, peer, table.format_mean(), f"{_format_ratio(lowest)} ({name})"])
    absolute_tables = [table.format_markdown() for table in tables if not table.has_ratios]
    return "\n".join([_format_rows(lines), *absolute_tables])


def draw_chart(tables: list[Table]) -> str:
    """Returns an SVG chart of each row's ratio, as a bar from 1 on a logarithmic scale."""
    left, width, step, top = 130, 560, 18, 34
    ratios = [ratio for table in tables for ratio in table.ratios.values()]
    low = math.floor(math.log2(min([*ratios, 0.5])))
    high = math.ceil(math.log2(max([*ratios, 2])))
    bottom = top + step * (len(ratios) + 2 * len(tables))

    def get_x(ratio: float) -> int:
        return round(left + width * (math.log2(ratio) - low) / (high - low))

    def draw_text(x: int, y: int, words: str, style: str = "") -> str:
        return f'<text x="{x}" y="{y}" {style}>{escape(words)}</text>'

    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        draw_text(10, 20, "Speed-up over the fastest peer on each workload", 'font-size="15"'),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        shapes.append(f'<path d="M{get_x(tick)} {top}V{bottom}" stroke="#ddd"/>')
        shapes.append(draw_text(get_x(tick), bottom + 14, f"{tick:g}x", 'text-anchor="middle"'))
    y = top
    for table in tables:
        y += step
        shapes.append(draw_text(10, y, table.title.partition(",")[0], 'font-weight="bold"'))
        for name, ratio in sorted(table.ratios.items(), key=lambda item: -item[1]):
            y += step
            start, end = sorted((get_x(1), get_x(ratio)))
            colour = "#2b6cb0" if ratio >= 1 else "#c05621"
            shapes += [
                draw_text(left - 8, y, name, 'text-anchor="end"'),
                f'<path d="M{start} {y - 4}H{end}" stroke="{colour}" stroke-width="13"/>',
                draw_text(end + 5, y, f"{ratio:.2f}"),
            ]
        y += step
    size = f'width="{left + width + 50}" height="{bottom + 24}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
    return "\n".join([f'{opening} font-size="12">', *shapes, "</svg>\n"])


def replace_section(page: str, key: str, markdown: str) -> str:
    """Returns `page` with `markdown` between the markers for `key`."""
    begin, end = f"<!-- begin {key} -->", f"<!-- end {key} -->"
    pattern = f"{re.escape(begin)}.*?{re.escape(end)}"
    page, count = re.subn(pattern, lambda _: f"{begin}\n\n{markdown}\n{end}", page, flags=re.S)
    if count != 1:
        raise LookupError(f"expected one {begin} and one {end} in the page, found {count}")
    return page
