"""The paper's largest tree: 500 inner nodes on 16 features of 13 bits.

The targets are for the setting of its Table 5, in which features and thresholds are encrypted.
"""

from collections.abc import Iterator

from sunzi.bench import Figure
from sunzi.bench._xcmp import as_printed, ours, random_tree


def measure() -> Iterator[Figure]:
    fitted, row = random_tree(features=16, nodes=500)
    for encrypted in (True, False):
        new, old = ours(fitted, row, encrypted), as_printed(fitted, row, encrypted)
        yield Figure(
            f"{'encrypted' if encrypted else 'plain'} tree, evaluation and decryption",
            new.evaluate + new.decrypt,
            "s",
            old.evaluate + old.decrypt,
            target=2 if encrypted else None,
        )
    yield Figure("reply", new.reply_bytes / 1e6, "MB", old.reply_bytes / 1e6, target=50)
