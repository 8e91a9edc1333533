"""Source listings as HTML tables, with cells that are tinted by how bad they are."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

# It sets no colour of its own but the tints, so that it suits a light or a dark notebook.
_STYLE = """
.warpsmith table { border-collapse: collapse; margin: 0 0 1.5em; font: 13px monospace }
.warpsmith caption { text-align: left; font: bold 14px sans-serif; padding: 6px; caption-side: top }
.warpsmith th { font: 12px sans-serif; border-bottom: 1px solid #8888; vertical-align: bottom }
.warpsmith th, .warpsmith td { padding: 2px .7em; text-align: right; white-space: pre }
.warpsmith td:last-child { text-align: left }
.warpsmith td:nth-last-child(2) { opacity: .6; border-left: 1px solid #8888 }
.warpsmith p { font: 13px sans-serif; max-width: 60em }
"""
_LEGEND = (
    "Redder is worse. A request is one warp's access: it should need no more 32-byte sectors of "
    "global memory than the ideal, and no bank of shared memory more than once. "
    "Most GPUs are far slower in float64."
)


class Cell(NamedTuple):
    text: str = ""
    heat: float = 0
    """From 0, which is fine, to 1."""


class Row(NamedTuple):
    line: int
    source: str
    cells: Sequence[Cell]


class Listing(NamedTuple):
    title: str
    rows: Sequence[Row]


def _cell(text: str, heat: float) -> str:
    tint = f' style="background: rgb(255 60 30 / {0.6 * heat:.2f})"' if heat > 0 else ""
    return f"<td{tint}>{escape(text)}</td>"


def _row(row: Row) -> str:
    source = Cell(row.source, max(cell.heat for cell in row.cells) / 3)
    return (
        f"<tr>{''.join(_cell(*cell) for cell in (*row.cells, Cell(str(row.line)), source))}</tr>\n"
    )


def fragment(headings: Sequence[str], listings: Iterable[Listing]) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in (*headings, "line", ""))
    tables = (
        f"<table><caption>{escape(listing.title)}</caption><tr>{head}</tr>\n"
        f"{''.join(map(_row, listing.rows))}</table>\n"
        for listing in listings
    )
    # Notebooks would otherwise typeset what stands between dollar signs.
    classes = "warpsmith tex2jax_ignore mathjax_ignore"
    return (
        f'<div class="{classes}"><style>{_STYLE}</style>\n{"".join(tables)}<p>{_LEGEND}</p></div>'
    )


def page(body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="color-scheme" content="light dark">'
        f"<title>Warpsmith profile</title></head>\n<body>{body}</body></html>\n"
    )
