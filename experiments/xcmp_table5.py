"""Table 5 of the XCMP paper: private decision trees of the sizes in its Table 4.

    sage -python experiments/xcmp_table5.py [--plain] [--encodings]

The time depends on a tree's size and not on its data, so each tree is fitted to seeded noise.
"""

import argparse
from functools import partial

from tabulate import tabulate

from sunzi.bench._xcmp import as_printed, ours, random_tree

# Features and inner nodes (Table 4), then ENC in ms, and EVAL and DEC in s (Table 5).
PAPER = {
    "Heart-disease": (13, 5, 44.18, 0.32, 0.32),
    "Housing": (13, 92, 46.35, 5.11, 5.12),
    "Spambase": (57, 58, 193.58, 3.34, 3.35),
    "Artificial": (16, 500, 54.62, 28.16, 28.15),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--plain", action="store_true", help="leave the tree unencrypted")
    parser.add_argument("--encodings", action="store_true", help="add float32 and rank features")
    parser.add_argument("--repeat", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--only", choices=PAPER, help="one of the trees")
    arguments = parser.parse_args()
    methods = {"as printed": as_printed, "sunzi": ours}
    if arguments.encodings:
        methods["sunzi, rank"] = partial(ours, reveal_thresholds=True)
        methods["sunzi, float32"] = partial(ours, bits=None)
    rows = []
    for name in [arguments.only] if arguments.only else PAPER:
        features, nodes, *published = PAPER[name]
        fitted, row = random_tree(int(features), int(nodes))
        rows.append([name, nodes, "the paper's figures", *published, None])
        for method, measure in methods.items():
            run = measure(fitted, row, not arguments.plain, arguments.repeat)
            times = [1000 * run.encrypt, run.evaluate, run.decrypt]
            rows.append([name, nodes, method, *times, run.reply_bytes / 1e6])
    headers = ["Size of", "Nodes", "Method", "ENC (ms)", "EVAL (s)", "DEC (s)", "Reply (MB)"]
    print(tabulate(rows, headers, "github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
