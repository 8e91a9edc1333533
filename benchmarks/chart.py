"""Draws the results of `python -m workloads --json` as an SVG, and prints them as tables.

Usage: chart.py OUTPUT.svg RESULTS.json...
"""

import json
import sys
from pathlib import Path

LEFT, UNIT, ROW = 110, 280, 20  # Pixels: before the bars, for a ratio of 1, and for each bar.


def print_table(results):
    print("| Workload | Warpsmith ms | PoCL ms | Numba ms | Ratio |\n|---|--:|--:|--:|--:|")
    for name, row in results["workloads"].items():
        times = " | ".join(f"{row['median_ms'][label]:.1f}" for label in ("cuda", "pocl", "numba"))
        print(f"| `{name}` | {times} | {row['ratio']['cuda']:.2f} |")
    print(f"| Geometric mean | | | | **{results['geometric_mean']['cuda']:.2f}** |\n")


def draw(ratios):
    width, height = LEFT + UNIT * max(1.5, *ratios.values()) + 50, ROW * (len(ratios) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<path d="M{LEFT + UNIT} {ROW}V{height - 5}" stroke="#bbb"/>',
        f'<text x="{LEFT + UNIT}" y="14" text-anchor="middle">the faster peer</text>',
        f'<text x="{LEFT}" y="14">Time: shorter is better</text>',
    ]
    for at, (name, ratio) in enumerate(ratios.items()):
        top, length = ROW * (at + 1.3), UNIT * ratio
        colour = "#2b7bba" if ratio <= 1 else "#d9822b"
        parts += [
            f'<text x="{LEFT - 8}" y="{top + 11:.0f}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{top:.0f}" width="{length:.0f}" height="14" fill="{colour}"/>',
            f'<text x="{LEFT + length + 5:.0f}" y="{top + 11:.0f}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def main(output, *inputs):
    ratios = {}
    for path in inputs:
        results = json.loads(Path(path).read_text())
        print_table(results)
        ratios |= {name: row["ratio"]["cuda"] for name, row in results["workloads"].items()}
    Path(output).write_text(draw(ratios))


if __name__ == "__main__":
    main(*sys.argv[1:])
