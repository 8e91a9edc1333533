"""Markdown tables of times, and of their ratios to peers."""

import statistics
from collections.abc import Iterable

OURS, NUMBA, CPP = "Warpsmith", "numba-cuda", "CUDA C++"


def print_table(
    title: str, rows: Iterable[tuple[str, dict[str, float]]], peers: list[str], extra: str = ""
) -> None:
    """Prints each row as it comes. The mean leaves out the one named `extra`."""
    columns = [OURS, *peers, *(f"Ratio to {peer}" for peer in peers)]
    print(f"\n## {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    means: dict[str, list[float]] = {}
    for name, cells in rows:
        ratios = {
            f"Ratio to {p}": cells[OURS] / cells[p] for p in peers if {OURS, p} <= cells.keys()
        }
        for column, ratio in ratios.items() if name != extra else ():
            means.setdefault(column, []).append(ratio)
        print_row(name, cells | ratios, columns)
    if any(len(ratios) > 1 for ratios in means.values()):
        print_row(
            "Geometric mean", {c: statistics.geometric_mean(r) for c, r in means.items()}, columns
        )


def print_row(name: str, cells: dict[str, float], columns: list[str]) -> None:
    print(f"| {name} | {' | '.join(f'{cells[c]:.2f}' if c in cells else '-' for c in columns)} |")
