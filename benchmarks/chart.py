"""Draws `--json` results of `python -m workloads` or field/bench.py as an SVG, and prints tables.

Usage: chart.py OUTPUT.svg RESULTS.json...
"""

import json
import sys
from pathlib import Path

LEFT, BARS, ROW = 130, 420, 20  # Pixels: before the bars, for the longest, and for each.


def print_table(results):
    print("| Workload | Warpsmith ms | PoCL ms | Numba ms | Ratio |\n|---|--:|--:|--:|--:|")
    for name, row in results["workloads"].items():
        times = " | ".join(f"{row['median_ms'][label]:.1f}" for label in ("cuda", "pocl", "numba"))
        print(f"| `{name}` | {times} | {row['ratio']['cuda']:.2f} |")
    print(f"| Geometric mean | | | | **{results['geometric_mean']['cuda']:.2f}** |\n")


def print_field_table(results):
    print("| Kernel | Warpsmith ms | C++ ms | ISPC ms | Ratio |\n|---|--:|--:|--:|--:|")
    for row in results["cases"]:
        times = (row["ms"].get(label) for label in ("warpsmith", "cpp", "ispc"))
        cells = " | ".join(f"{time:.1f}" if time else "" for time in times)
        print(f"| `{row['name']}` | {cells} | {row['ratio']:.2f} |")
    print(f"| Geometric mean | | | | **{results['mean']:.2f}** |\n")


def draw(ratios):
    unit = round(BARS / max(1.5, *ratios.values()))
    width, height = LEFT + BARS + 50, ROW * (len(ratios) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<path d="M{LEFT + unit} {ROW}V{height - 5}" stroke="#bbb"/>',
        f'<text x="{LEFT + unit}" y="14" text-anchor="middle">the faster peer</text>',
        f'<text x="{width - 5}" y="14" text-anchor="end">Time: shorter is better</text>',
    ]
    for at, (name, ratio) in enumerate(ratios.items()):
        top, length = ROW * (at + 1.3), unit * ratio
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
        if "cases" in results:
            print_field_table(results)
            ratios |= {row["name"]: row["ratio"] for row in results["cases"]}
        else:
            print_table(results)
            ratios |= {name: row["ratio"]["cuda"] for name, row in results["workloads"].items()}
    Path(output).write_text(draw(ratios))


if __name__ == "__main__":
    main(*sys.argv[1:])
