"""Private evaluation of a decision tree (Appendix B), in one message each way.

The protocol is that of Tai, Ma, Zhao and Chow. An edge costs nothing only if the comparison takes
it, so only the reached leaf has a path of cost 0. For each leaf, in a secret order, the client
gets r·cost and r'·cost + label, with r nonzero and a fresh r' for each byte of the label. All of
them travel in the coefficients of one ciphertext.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunzi_core.errors import InputError
from sunzi_core.integers import in_range
from sunzi_core.machine import require_memory
from sunzi_core.progress import Progress
from sunzi_core.randomness import SYSTEM
from xcmp.cipher import Cipher
from xcmp.keys import PublicKey, SecretKey
from xcmp.messages import Message
from xcmp.model import CLEAR_LANES, MAX_NODES, EncryptedTree, Tree, label_batch, leaf_lanes
from xcmp.sanitise import sanitise, uniform
from xcmp.schema import PLAIN_MODULUS, Schema
from xcmp.signs import Signs, encrypt_feature
from xcmp.trace import pack, packed_size, positions


@dataclass(frozen=True)
class Query(Message):
    """One row of encrypted features. `schema` is the fingerprint of their encoding."""

    kind = "XCMP tree query"
    schema: str


@dataclass(frozen=True)
class TreeReply(Message):
    """The evaluator's answer to one query. `leaves` and `lanes` say how it is laid out."""

    kind = "XCMP tree reply"
    schema: str
    leaves: int
    lanes: int

    def __post_init__(self) -> None:
        in_range(self.leaves, 1, MAX_NODES, "the number of leaves")
        if in_range(self.lanes, 2, CLEAR_LANES, "the number of lanes").bit_count() != 1:
            raise InputError("the number of lanes must be a power of two")


def encrypt_features(key: PublicKey, schema: Schema, row: ArrayLike) -> Query:
    """The client's message. See `evaluate_tree`."""
    schema.check(key.parameters)
    ciphers = (cipher for value in schema.encode(row) for cipher in encrypt_feature(key, value))
    return Query(key.fingerprint, tuple(c.to_bytes() for c in ciphers), schema.fingerprint)


def evaluate_tree(
    key: PublicKey,
    tree: Tree | EncryptedTree,
    query: Query,
    progress: Progress = lambda done, total: None,
) -> TreeReply:
    """The evaluator's message. `progress` hears the comparisons done, and their number.

    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from xcmp import generate_keys
    >>> tree = Tree.from_sklearn(DecisionTreeRegressor().fit([[1.5], [4.0]], [0.1, -2.5]))
    >>> public, secret = generate_keys(tree.schema.parameters)
    >>> query = encrypt_features(public, tree.schema, [2.76])
    >>> decrypt_prediction(secret, tree.schema, evaluate_tree(public, tree.encrypt(public), query))
    -2.5
    """
    schema, degree = tree.schema, key.parameters.degree
    key.check(query.fingerprint, "the query")
    schema.check(key.parameters, query.schema)
    query.check(key, schema.features * key.parameters.digits)
    require_memory(1.2 * tree.leaves * len(query.parts[0]), f"a tree of {tree.leaves} leaves")
    labels, signs, found = tree.label_ciphers(key), Signs(key, tree), {}
    for node, sign in signs.of(query.parts):
        found[node] = sign.compact()
        progress(len(found), tree.leaves - 1)
    costs = _path_costs(key, tree.nodes, found, signs.magnitude)
    layout = _Layout(degree, schema, signs.lanes)

    def blinded(leaf: int, places: NDArray[np.int64]) -> Cipher:
        batch, index = divmod(leaf, label_batch(key))
        cost, total = costs.pop(leaf), labels[batch].times(power=int(places[0]) - index)
        masks = [1 + uniform(PLAIN_MODULUS - 1, 1)[0], *uniform(PLAIN_MODULUS, schema.label_bytes)]
        for mask, place in zip(masks, places.tolist(), strict=True):
            total += cost.times(int(mask), place)
        return total

    parts, places = [], layout.places(layout.group)
    for leaves in _split(SYSTEM.permutation(tree.leaves), layout.room):
        groups = _split(leaves, layout.group)
        sums = (reduce(add, map(blinded, group, places)) for group in groups)
        parts.append(sanitise(pack(sums, len(groups), signs.lanes), layout.places(len(leaves))))
    return TreeReply(key.fingerprint, tuple(parts), schema.fingerprint, tree.leaves, signs.lanes)


def decrypt_prediction(key: SecretKey, schema: Schema, reply: TreeReply) -> Any:
    """What scikit-learn's `predict` gives for the row. See `evaluate_tree`."""
    reached = [row[1:] for row in open_leaves(key, schema, reply) if row[0] == 0]
    if len(reached) != 1 or max(reached[0]) > 255:
        raise InputError("the reply does not hold exactly one label: a party broke the protocol")
    return schema.label_from_bytes(bytes(reached[0]))


def open_leaves(key: SecretKey, schema: Schema, reply: TreeReply) -> list[list[int]]:
    """All that the client can read: each leaf's masked cost, and the masked bytes of its label."""
    key.check(reply.fingerprint, "the reply")
    schema.check(key.parameters, reply.schema)
    layout = _Layout(key.parameters.degree, schema, max(reply.lanes, leaf_lanes(schema)))
    batches = _split(list(range(reply.leaves)), layout.room)
    reply.check(key, len(batches))
    rows = []
    for part, leaves in zip(reply.parts, batches, strict=True):
        inverse = pow(packed_size(layout.groups(len(leaves))), -1, PLAIN_MODULUS)
        values = key.coefficients(part)[layout.places(len(leaves))]
        rows += (values * inverse % PLAIN_MODULUS).tolist()
    return rows


@dataclass(frozen=True)
class _Layout:
    """Where leaves lie in a reply. A group of them shares the clear `lanes`; groups are packed."""

    degree: int
    schema: Schema
    lanes: int

    @property
    def room(self) -> int:
        """Leaves in a ciphertext."""
        return self.degree // leaf_lanes(self.schema)

    @property
    def group(self) -> int:
        """Leaves in a group."""
        return self.lanes // leaf_lanes(self.schema)

    def groups(self, leaves: int) -> int:
        return -(-leaves // self.group)

    def places(self, leaves: int) -> NDArray[np.int64]:
        """Row j has the powers of X that hold the cost of leaf j, and the bytes of its label."""
        width = leaf_lanes(self.schema)
        lanes = positions(self.degree, self.groups(leaves), self.lanes)
        by_leaf = lanes.reshape(-1, width, self.group).transpose(0, 2, 1).reshape(-1, width)
        return by_leaf[:leaves, : 1 + self.schema.label_bytes]


def _path_costs(
    key: PublicKey, nodes: list[int | None], signs: dict[int, Cipher], magnitude: int
) -> dict[int, Cipher]:
    """For each leaf, 2·magnitude times the number of edges on its path that were not taken."""
    costs: dict[int, Cipher] = {}
    waiting, inner = [Cipher.encrypt(key, [0])], 0
    for feature in nodes:
        cost = waiting.pop()
        if feature is None:
            costs[len(costs)] = cost
        else:
            middle, sign = cost.plus([magnitude]), signs.pop(inner)
            waiting += [middle + sign, middle - sign]
            inner += 1
    return costs


def _split(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
