"""The comparisons at a tree's nodes, in the form that its leaves need.

A node's *sign* is T0·D: its constant term is positive for left and negative for right. A leaf
multiplies its cost by several masks at once, r + r'·X^(m/2) for instance, which works only if the
sign's other lanes are clear. Each clear lane also saves automorphisms in `pack`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sunzi_core import seal
from xcmp.cipher import Cipher
from xcmp.comparison import Differences, digit_difference
from xcmp.keys import PublicKey
from xcmp.model import CLEAR_LANES, EncryptedTree, Tree, leaf_lanes
from xcmp.trace import fold, steps


def encrypt_feature(key: PublicKey, value: int) -> list[Cipher]:
    """The digits X^a of an encoded feature or, if it has only one, T0·X^a cut to its width.

    That costs the client no more, and spares every node a product. The terms that are cut would
    never become constant, and without them some lanes are clear from the start.
    """
    parameters = key.parameters
    if parameters.digits > 1:
        return [Cipher.monomial(key, digit) for digit in parameters.split(value)]
    return [Cipher.encrypt(key, np.where(np.arange(2**parameters.bits) < value, -1, 1))]


@dataclass(frozen=True)
class Signs:
    """The way to one tree's signs."""

    key: PublicKey
    tree: Tree | EncryptedTree

    @property
    def _free_lanes(self) -> int:
        return max(1, self.key.parameters.degree >> self.key.parameters.bits)

    @property
    def lanes(self) -> int:
        """How many lanes a sign has, of which all but the constant term are clear."""
        # Two steps of shifting cost less than the automorphisms they save; a third does not.
        cheap = 4 if self.key.parameters.digits == 1 and isinstance(self.tree, Tree) else 1
        return max(leaf_lanes(self.tree.schema), min(CLEAR_LANES, cheap * self._free_lanes))

    @property
    def _steps(self) -> list[int]:
        return steps(self.key.parameters.degree, self.lanes)[self._free_lanes.bit_length() - 1 :]

    @property
    def magnitude(self) -> int:
        """A sign's constant term is plus or minus this."""
        return 2 ** len(self._steps)

    def of(self, query: Sequence[seal.Data]) -> Iterator[tuple[int, Cipher]]:
        """Each inner node, with its sign."""
        digits = self.key.parameters.digits
        by_feature: dict[int, list[int]] = {}
        for node, feature in enumerate(self.tree.tests):
            by_feature.setdefault(feature, []).append(node)
        for feature, nodes in by_feature.items():
            value = [Cipher.load(self.key, part) for part in query[feature * digits :][:digits]]
            yield from self._narrow(value[0], nodes) if digits == 1 else self._wide(value, nodes)

    def _narrow(self, value: Cipher, nodes: list[int]) -> Iterator[tuple[int, Cipher]]:
        # X -> X^g takes X^(−b)·A to X^(−bg)·A(X^g), so the nodes share the images of A, for each
        # step whose X^(−bg) the tree has.
        shared = len(self._steps) if isinstance(self.tree, Tree) else int(self._free_lanes == 1)
        images = [(1, value)]
        for element in self._steps[:shared]:
            images += [(g * element, image.automorphism(element)) for g, image in images]
        for node in nodes:
            first, *others = (
                digit_difference(image, self.tree.digits(self.key, node, g)[0])
                for g, image in images
            )
            yield node, fold(sum(others, first), self._steps[shared:])

    def _wide(self, value: list[Cipher], nodes: list[int]) -> Iterator[tuple[int, Cipher]]:
        tree, differences = self.tree, Differences(value)
        if isinstance(tree, Tree):  # neighbours in this order often share their leading digits
            nodes = sorted(nodes, key=tree.thresholds.__getitem__)
        for node in nodes:
            yield node, fold(differences.to(tree.digits(self.key, node)).times_ones(), self._steps)
