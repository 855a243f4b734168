"""The model holder's decision tree (Appendix B), from scikit-learn, and its encrypted form."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from sunzi_core import container, seal
from sunzi_core.errors import InputError
from sunzi_core.files import PathLike
from sunzi_core.integers import in_range
from sunzi_core.machine import require_memory
from xcmp.cipher import Cipher, Factor
from xcmp.keys import PublicKey
from xcmp.schema import MAX_INTEGER_BITS, MAX_TREE_DEPTH, Schema, ordinal
from xcmp.trace import packed_size

MAX_NODES = 1 << 17
CLEAR_LANES = 32  # labels are stored so that they leave this many lanes clear

_PLAIN, _ENCRYPTED = "XCMP tree", "XCMP encrypted tree"


@dataclass(frozen=True)
class _Shape:
    """What the evaluator sees of any tree.

    `nodes` lists it in preorder, left before right: the feature that a node tests, or None for a
    leaf. Thresholds and labels follow that order too.
    """

    schema: Schema
    nodes: list[int | None] = field(repr=False)

    def __post_init__(self) -> None:
        in_range(len(self.nodes), 1, MAX_NODES, "the number of nodes and leaves")
        waiting = [0]
        for feature in self.nodes:
            if not waiting:
                raise InputError("the nodes do not form a tree")
            depth = in_range(waiting.pop(), 0, MAX_TREE_DEPTH, "the tree's depth")
            if feature is not None:
                in_range(feature, 0, self.schema.features - 1, "a node's feature")
                waiting += [depth + 1] * 2
        if waiting:
            raise InputError("the nodes do not form a tree")

    @property
    def tests(self) -> list[int]:
        """The feature of each inner node."""
        return [feature for feature in self.nodes if feature is not None]

    @property
    def leaves(self) -> int:
        return (len(self.nodes) + 1) // 2


@dataclass(frozen=True)
class Tree(_Shape):
    """A plain tree. Thresholds are encoded; a label is a class's index, or a regressor's value."""

    thresholds: list[int] = field(repr=False)
    labels: list[float] = field(repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (len(self.thresholds) + 1, len(self.labels)) != (self.leaves, self.leaves):
            raise InputError("each inner node needs a threshold, and each leaf a label")

    @classmethod
    def from_sklearn(
        cls,
        estimator: Any,
        *,
        bits: int | None = None,
        reveal_thresholds: bool = False,
        names: list[str] | None = None,
    ) -> "Tree":
        """Convert a fitted DecisionTreeClassifier or DecisionTreeRegressor.

        By default features are any float32s. Evaluation is over ten times faster if they are whole
        numbers of at most 13 `bits`, or if the schema may `reveal_thresholds` to clients.

        >>> from sklearn.tree import DecisionTreeClassifier
        >>> fitted = DecisionTreeClassifier().fit([[1], [4]], ["low", "high"])
        >>> tree = Tree.from_sklearn(fitted, bits=3)
        >>> tree.nodes, tree.thresholds, tree.labels, tree.schema.classes
        ([0, None, None], [2], [1, 0], ['high', 'low'])
        """
        if not hasattr(estimator, "tree_"):
            raise InputError(f"this {type(estimator).__name__} is not a fitted decision tree")
        if estimator.n_outputs_ != 1:
            raise InputError(f"the tree has {estimator.n_outputs_} outputs; only one is supported")
        fitted, classes = estimator.tree_, getattr(estimator, "classes_", None)
        nodes: list[int | None] = []
        splits, labels, waiting = [], [], [0]
        while waiting:
            node = waiting.pop()
            if fitted.children_left[node] < 0:
                nodes.append(None)
                value = fitted.value[node, 0]
                labels.append(float(value[0]) if classes is None else int(value.argmax()))
            else:
                nodes.append(int(fitted.feature[node]))
                splits.append((int(fitted.feature[node]), float(fitted.threshold[node])))
                waiting += [fitted.children_right[node], fitted.children_left[node]]
        if names is None and hasattr(estimator, "feature_names_in_"):
            names = estimator.feature_names_in_.tolist()
        schema = Schema(
            features=int(fitted.n_features),
            classes=None if classes is None else classes.tolist(),
            names=names,
            **_encoding(splits, fitted.n_features, bits, reveal_thresholds),
        )
        return cls(schema, nodes, [schema.position(*split) for split in splits], labels)

    def save(self, path: PathLike) -> None:
        container.write(path, _PLAIN, self.schema.fingerprint, asdict(self), secret=True)

    @classmethod
    def load(cls, path: PathLike) -> "Tree":
        with container.reading(path, _PLAIN) as file:
            return cls(**{**file.fields, "schema": Schema(**file.fields["schema"])})

    def encrypt(self, key: PublicKey) -> "EncryptedTree":
        """Hide thresholds and labels from an evaluator, under the key of one client."""
        parameters = key.parameters
        self.schema.check(parameters)
        count = self.leaves * len(_images(key)) * parameters.digits
        size = 16 * parameters.degree * parameters.noise.primes  # two polynomials of 8-byte words
        require_memory(count * size, "encrypting this tree")
        thresholds = [
            Cipher.monomial(key, -digit).factor().data
            for node in range(self.leaves - 1)
            for element in _images(key)
            for digit in self.digits(key, node, element)
        ]
        labels = [cipher.to_bytes() for cipher in self.label_ciphers(key)]
        return EncryptedTree(self.schema, self.nodes, key.fingerprint, thresholds, labels)

    def digits(self, key: PublicKey, node: int, element: int = 1) -> list[int]:
        """The digits b of an inner node's threshold, each times `element`."""
        return [element * digit for digit in key.parameters.split(self.thresholds[node])]

    def label_ciphers(self, key: PublicKey) -> list[Cipher]:
        """Labels by the batch: in X^(−j) times a ciphertext, lanes 1, 2, ... spell label j."""
        lanes, batch, ciphers = leaf_lanes(self.schema), label_batch(key), []
        for start in range(0, self.leaves, batch):
            table = np.zeros((lanes, key.parameters.degree // lanes), np.int64)
            for j, label in enumerate(self.labels[start : start + batch]):
                table[1 : 1 + self.schema.label_bytes, j] = list(self.schema.label_to_bytes(label))
            ciphers.append(Cipher.encrypt(key, table.ravel()))
        return ciphers


@dataclass(frozen=True)
class EncryptedTree(_Shape):
    """A tree for an evaluator other than its holder. The client must never get it."""

    fingerprint: str
    thresholds: Sequence[seal.Data] = field(repr=False)
    labels: Sequence[seal.Data] = field(repr=False)

    def save(self, path: PathLike) -> None:
        fields = {"schema": asdict(self.schema), "nodes": self.nodes}
        parts = [*self.thresholds, *self.labels]
        container.write(path, _ENCRYPTED, self.fingerprint, fields, parts, secret=True)

    @classmethod
    def load(cls, path: PathLike, key: PublicKey) -> "EncryptedTree":
        with container.reading(path, _ENCRYPTED, key.fingerprint) as file:
            schema, nodes = Schema(**file.fields["schema"]), file.fields["nodes"]
            inner = len(nodes) // 2
            count = inner * len(_images(key)) * key.parameters.digits
            if len(file.blobs) != count + inner // label_batch(key) + 1:
                raise InputError("its ciphertexts do not match its nodes")
            return cls(schema, nodes, file.fingerprint, file.blobs[:count], file.blobs[count:])

    def digits(self, key: PublicKey, node: int, element: int = 1) -> list[Factor]:
        """As `Tree.digits`, with each digit b encrypted as X^(−b). `element` is 1 or 2m − 1."""
        count, noise = key.parameters.digits, key.parameters.noise.fresh
        start = (node * len(_images(key)) + (element != 1)) * count
        return [Factor(data, noise) for data in self.thresholds[start : start + count]]

    def label_ciphers(self, key: PublicKey) -> list[Cipher]:
        """As `Tree.label_ciphers`."""
        key.check(self.fingerprint, "the encrypted tree")
        return [Cipher.load(key, data) for data in self.labels]


def leaf_lanes(schema: Schema) -> int:
    """The lanes that a leaf takes in a reply: for its cost, and for each byte of its label."""
    return packed_size(1 + schema.label_bytes)


def label_batch(key: PublicKey) -> int:
    """How many labels share a ciphertext."""
    return key.parameters.degree // CLEAR_LANES


def _images(key: PublicKey) -> tuple[int, ...]:
    """A threshold that fills its one digit is stored as X^b too, which saves an automorphism."""
    return (1, -1) if 2**key.parameters.bits == key.parameters.degree else (1,)


def _encoding(
    splits: list[tuple[int, float]], features: int, bits: int | None, reveal: bool
) -> dict[str, Any]:
    if bits is not None:
        if reveal:
            raise InputError("give either a width in bits or reveal the thresholds, not both")
        bits = in_range(bits, 1, MAX_INTEGER_BITS, "the width of integer features")
        # An infinite threshold is scikit-learn's way to send only missing values to the right.
        for feature, value in splits:
            if not (0 <= value < 2**bits or value == np.inf):
                raise InputError(
                    f"the tree splits feature {feature + 1} at {value:g}, "
                    f"so its features are not {bits}-bit whole numbers"
                )
        return {"encoding": "integer", "bits": bits}
    if not reveal:
        return {"encoding": "float32", "bits": 32}
    cuts: list[set[int]] = [set() for _ in range(features)]
    for feature, value in splits:
        cuts[feature].add(ordinal(value))
    width = max(1, max(map(len, cuts)).bit_length())
    return {"encoding": "rank", "bits": width, "cuts": [sorted(some) for some in cuts]}
