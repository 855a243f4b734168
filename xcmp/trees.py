"""Private evaluation of a decision tree (Appendix B), in one message each way.

The protocol is that of Tai, Ma, Zhao and Chow. Each edge costs 0 if the comparison takes it and 1
if not, so only the reached leaf has a path of cost 0. For each leaf, in a secret order, the client
gets r·cost and r'·cost + label, with r nonzero and a fresh r' for each byte of the label. All of
them travel in the coefficients of one ciphertext.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sunzi_core.errors import InputError
from sunzi_core.integers import in_range
from sunzi_core.machine import require_memory
from sunzi_core.randomness import SYSTEM
from xcmp.cipher import Cipher
from xcmp.comparison import difference
from xcmp.keys import PublicKey, SecretKey
from xcmp.messages import Message
from xcmp.model import MAX_NODES, EncryptedTree, Tree, leaf_lanes
from xcmp.sanitise import sanitise, uniform
from xcmp.schema import PLAIN_MODULUS, Schema
from xcmp.trace import clear_lanes, pack, packed_size, positions, steps


@dataclass(frozen=True)
class Query(Message):
    """One row of encrypted features."""

    kind = "XCMP tree query"
    schema: str


@dataclass(frozen=True)
class TreeReply(Message):
    """The evaluator's answer to one query."""

    kind = "XCMP tree reply"
    schema: str
    leaves: int


def encrypt_features(key: PublicKey, schema: Schema, row: ArrayLike) -> Query:
    """The client's message. See `evaluate_tree`."""
    parameters = key.parameters
    schema.check(parameters)
    values = schema.encode(row)
    if parameters.digits == 1:
        # T0·X^a costs the client no more than X^a, and saves every node a product and its noise.
        powers = np.arange(parameters.degree)
        ciphers = (Cipher.encrypt(key, np.where(powers < a, -1, 1)) for a in values)
    else:
        ciphers = (Cipher.monomial(key, digit) for a in values for digit in parameters.split(a))
    return Query(key.fingerprint, tuple(c.to_bytes() for c in ciphers), schema.fingerprint)


def evaluate_tree(
    key: PublicKey,
    tree: Tree | EncryptedTree,
    query: Query,
    progress: Callable[[float], None] = lambda share: None,
) -> TreeReply:
    """The evaluator's message. `progress` hears what share of the comparisons is done.

    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from xcmp import generate_keys
    >>> tree = Tree.from_sklearn(DecisionTreeRegressor().fit([[1.5], [4.0]], [0.1, -2.5]))
    >>> public, secret = generate_keys(tree.schema.parameters)
    >>> query = encrypt_features(public, tree.schema, [2.76])
    >>> decrypt_prediction(secret, tree.schema, evaluate_tree(public, tree.encrypt(public), query))
    -2.5
    """
    schema, parameters = tree.schema, key.parameters
    key.check(query.fingerprint, "the query")
    schema.check(parameters, query.schema)
    query.check(key, schema.features * parameters.digits)
    require_memory(1.5 * tree.leaves * len(query.parts[0]), f"a tree of {tree.leaves} leaves")
    lanes, used = leaf_lanes(schema), 1 + schema.label_bytes
    room = parameters.degree // lanes
    labels = tree.label_ciphers(key)
    signs = {}
    for node, sign in _signs(key, tree, query, lanes):
        signs[node] = sign
        progress(len(signs) / (tree.leaves - 1))
    costs = _path_costs(key, tree.nodes, signs, lanes)

    def blinded(leaf: int) -> Cipher:
        cost, total = costs.pop(leaf), labels[leaf // room].times(power=-(leaf % room))
        masks = [
            1 + int(SYSTEM.below(PLAIN_MODULUS - 1)),
            *uniform(PLAIN_MODULUS, used - 1).tolist(),
        ]
        for lane, mask in enumerate(masks):
            total += cost.times(mask, lane * room)
        return total

    shuffled = map(blinded, SYSTEM.permutation(tree.leaves))
    parts = tuple(
        sanitise(pack(shuffled, count, lanes), positions(parameters.degree, count, lanes)[:, :used])
        for count in _batches(tree.leaves, room)
    )
    return TreeReply(key.fingerprint, parts, schema.fingerprint, tree.leaves)


def decrypt_prediction(key: SecretKey, schema: Schema, reply: TreeReply) -> Any:
    """What scikit-learn's `predict` gives for the row. See `evaluate_tree`."""
    reached = [row[1:] for row in open_leaves(key, schema, reply) if row[0] == 0]
    if len(reached) != 1 or max(reached[0]) > 255:
        raise InputError(
            "the reply does not hold exactly one label: it was not made by the protocol"
        )
    return schema.label_from_bytes(bytes(reached[0]))


def open_leaves(key: SecretKey, schema: Schema, reply: TreeReply) -> list[list[int]]:
    """All that the client can read: for each leaf, its masked cost and the masked bytes of its label."""
    degree, lanes = key.parameters.degree, leaf_lanes(schema)
    batches = _batches(
        in_range(reply.leaves, 1, MAX_NODES, "the number of leaves"), degree // lanes
    )
    key.check(reply.fingerprint, "the reply")
    schema.check(key.parameters, reply.schema)
    reply.check(key, len(batches))
    rows = []
    for part, count in zip(reply.parts, batches, strict=True):
        values = key.coefficients(part)[
            positions(degree, count, lanes)[:, : 1 + schema.label_bytes]
        ]
        rows += (values * pow(packed_size(count), -1, PLAIN_MODULUS) % PLAIN_MODULUS).tolist()
    return rows


def _signs(
    key: PublicKey, tree: Tree | EncryptedTree, query: Query, lanes: int
) -> Iterator[tuple[int, Cipher]]:
    """For each inner node, `lanes` if it goes left and `-lanes` if right, with other lanes clear."""
    digits = key.parameters.digits
    by_feature: dict[int, list[int]] = {}
    for node, feature in enumerate(tree.tests):
        by_feature.setdefault(feature, []).append(node)
    for feature, nodes in by_feature.items():
        value = [Cipher.load(key, part) for part in query.parts[feature * digits :][:digits]]
        if digits == 1 and isinstance(tree, Tree):
            # An automorphism takes X^(−b)·A to X^(−bg)·A(X^g), so all nodes share the images of A.
            images = [(1, value[0])]
            for element in steps(key.parameters.degree, lanes):
                images += [(g * element, image.automorphism(element)) for g, image in images]
            for node in nodes:
                (b,) = tree.threshold(key, node)
                first, *others = (image.times(power=-b * g) for g, image in images)
                yield node, sum(others, first)
        else:
            for node in nodes:
                sign = difference(value, tree.threshold(key, node))
                yield node, clear_lanes(sign if digits == 1 else sign.times_ones(), lanes)


def _path_costs(
    key: PublicKey, nodes: list[int | None], signs: dict[int, Cipher], lanes: int
) -> dict[int, Cipher]:
    """For each leaf, 2·lanes times the number of edges on its path that were not taken."""
    costs: dict[int, Cipher] = {}
    waiting, inner = [Cipher.encrypt(key, [0])], 0
    for feature in nodes:
        cost = waiting.pop()
        if feature is None:
            costs[len(costs)] = cost
        else:
            middle, sign = cost.plus([lanes]), signs.pop(inner)
            waiting += [middle + sign, middle - sign]
            inner += 1
    return costs


def _batches(leaves: int, room: int) -> list[int]:
    return [min(room, leaves - start) for start in range(0, leaves, room)]
