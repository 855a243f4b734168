"""Private hyperplane and naive Bayes classification, after Bost et al. (section 1.2).

The server sends its weights under Paillier. The client computes the encrypted scores of its rows,
and learns their argmax.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from gmpy2 import mpz

from dgk.models import DEFAULT_PRECISION, FeatureMap, from_sklearn, quantize
from dgk.packed import chunks
from dgk.protocols import compare, wire
from dgk.protocols.argmax import argmax_client, argmax_server
from dgk.protocols.keys import PublicKeys, SecretKeys
from dgk.unpacked import PaillierPublicKey, PaillierSecretKey
from sunzi_core.channels import Channel
from sunzi_core.integers import in_range
from sunzi_core.paillier import Number
from sunzi_core.powers import FixedBase, inverses, product
from sunzi_core.randomness import SYSTEM, Random

_PRODUCTS = 50_000  # of a weight and a feature, between two messages: a few seconds' work
_WEIGHTS = 1024  # in one message


def classify_client(
    channel: Channel,
    keys: PublicKeys,
    rows: Any,
    *,
    precision: int = DEFAULT_PRECISION,
    rng: Random = SYSTEM,
) -> list[Any]:
    """The label that the server's model gives each row of features.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> from dgk import generate_keys
    >>> from sunzi_core.channels import run_pair
    >>> model = GaussianNB().fit([[1.0], [1.2], [5.0], [6.0]], ["low", "low", "high", "high"])
    >>> keys = generate_keys(modulus_bits=512, insecure=True)
    >>> run_pair(lambda channel: classify_client(channel, keys.public, [[1.1], [4.0]]),
    ...          lambda channel: classify_server(channel, keys, model)).results[0]
    ['low', 'high']
    """
    terms = _terms(keys, precision)
    classes, feature_map = _outline(channel, channel.agree(terms))
    precision, size = terms["precision"], feature_map.size
    features = feature_map.check(rows)
    channel.agree({}, rows=len(features))
    key, count = PaillierPublicKey(keys.values), (len(classes) - 1) * size
    weights = [
        weight
        for part in chunks(range(count), _WEIGHTS)
        for weight in wire.receive(channel, "weights", key, len(part))
    ]
    bits, labels = _score_bits(size, precision), []
    bound = size << 2 * precision
    for start in range(0, len(features), step := _block_size(count)):
        block = [quantize(row, precision) for row in feature_map(features[start : start + step])]
        columns = [_scores(key, part, block, precision) for part in chunks(weights, size)]
        scores = [
            [Number(keys.values, score, -bound, bound) for score in row]
            for row in zip(key.lift([0] * len(block)), *columns, strict=True)
        ]
        labels += [classes[i] for i in argmax_client(channel, keys, scores, bits, rng=rng)]
    return labels


def classify_server(
    channel: Channel,
    keys: SecretKeys,
    model: Any,
    *,
    precision: int = DEFAULT_PRECISION,
    rng: Random = SYSTEM,
) -> None:
    """The other side of `classify_client`, with a fitted scikit-learn model."""
    terms, linear = _terms(keys.public, precision), from_sklearn(model)
    bits = _score_bits(linear.feature_map.size, terms["precision"])
    compare.check_keys(keys.public, bits + (len(linear.classes) - 1).bit_length())
    weights = quantize(linear.weights.ravel(), terms["precision"])
    channel.agree(terms, classes=linear.classes, feature_map=asdict(linear.feature_map))
    rows = wire.announced(channel, channel.agree({}), "rows")
    secret = PaillierSecretKey(keys.values)
    for part in chunks(weights, _WEIGHTS):
        wire.send(channel, "weights", secret.public, secret.raw_encrypt(part, rng))
    for _ in range(0, rows, _block_size(len(weights))):
        argmax_server(channel, keys, bits, rng=rng)


def _terms(keys: PublicKeys, precision: int) -> dict[str, Any]:
    precision = in_range(precision, 1, 4096, "the precision")
    return {"protocol": "classify", "keys": keys.fingerprints, "precision": precision}


def _outline(channel: Channel, news: dict[str, Any]) -> tuple[list[Any], FeatureMap]:
    """What the server discloses of its model: the labels and φ."""
    try:
        classes, feature_map = list(news["classes"]), FeatureMap(**news["feature_map"])
        for count in (len(classes), feature_map.features, *(feature_map.categories or ())):
            in_range(count, 1, wire.MAX_COUNT)
        in_range(len(classes) * feature_map.size, 1, wire.MAX_COUNT)
        if len(feature_map.categories or ()) not in (0, feature_map.features):
            raise ValueError
        if not isinstance(feature_map.threshold, float | None):
            raise TypeError
    except (KeyError, TypeError, ValueError):
        raise channel.malformed("a malformed outline of its model") from None
    return classes, feature_map


def _score_bits(size: int, precision: int) -> int:
    return (size << 2 * precision + 1).bit_length()


def _block_size(weights: int) -> int:
    return max(1, _PRODUCTS // max(weights, 1))


def _scores(
    key: PaillierPublicKey, weights: Sequence[mpz], rows: Sequence[Sequence[int]], precision: int
) -> list[mpz]:
    """One class's encrypted score for each row. All rows share each weight's table of powers."""
    # The tables take no negative exponent, so add 2^precision to each feature and take it off here.
    shift, modulus = 1 << precision, key.modulus
    scores = inverses([pow(product(weights, modulus), shift, modulus)], modulus) * len(rows)
    for weight, column in zip(weights, zip(*rows, strict=True), strict=True):
        table = FixedBase(weight, modulus, precision + 2)
        scores = key.add(scores, table.powers([feature + shift for feature in column]))
    return scores
