"""`sunzi xcmp`: comparison, and decision trees, with each party's step as a command on files."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from sunzi.interface import Commands, Report, add_command, add_group, progress
from sunzi_core.errors import InputError
from sunzi_core.files import check_writable
from sunzi_core.progress import timed

T = TypeVar("T")

_BITS = "numbers lie between 0 and 2^L - 1"
_EQUAL = "test for equality instead"
_FILES = {
    "public-key": "from `xcmp keygen`",
    "secret-key": "from `xcmp keygen`",
    "schema": "the tree's public description, from `xcmp tree fit`",
    "model": "the plain tree, from `xcmp tree fit`",
    "encrypted-model": "from `xcmp tree encrypt`",
    "first": "encrypted numbers",
    "second": "as many encrypted numbers",
    "second-plain": "a CSV file with as many plain numbers",
    "in": "the file to read",
    "out": "the file to write",
}


def register(commands: Commands) -> None:
    group = add_group(commands, "xcmp", "Non-interactive comparison, and private decision trees.")
    parser = _files(add_command(group, "compare", compare), "in")
    parser.add_argument("--bits", type=int, required=True, metavar="L", help=_BITS)
    parser.add_argument("--equal", action="store_true", help=_EQUAL)

    parser = add_command(group, "keygen", keygen)
    either = _files(parser.add_mutually_exclusive_group(required=True), "schema", required=False)
    either.add_argument("--bits", type=int, metavar="L", help=_BITS)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the keys' folder")

    _files(add_command(group, "encrypt", encrypt), "public-key", "in", "out")
    parser = _files(add_command(group, "eval", evaluate), "public-key", "first", "out")
    either = parser.add_mutually_exclusive_group(required=True)
    _files(either, "second", "second-plain", required=False)
    parser.add_argument("--equal", action="store_true", help=_EQUAL)
    _files(add_command(group, "decrypt", decrypt), "secret-key", "in")
    _register_trees(add_group(group, "tree", "Private evaluation of a decision tree."))


def _register_trees(group: Commands) -> None:
    parser = _files(add_command(group, "fit", tree_fit), "in")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the tree's folder")
    parser.add_argument("--label", metavar="NAME", help="the label's column; default: the last")
    parser.add_argument("--regress", action="store_true", help="labels are real numbers")
    parser.add_argument("--max-depth", type=int, metavar="N")
    parser.add_argument("--max-leaves", type=int, metavar="N")
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--bits", type=int, metavar="L", help="features are whole numbers: fastest up to 13 bits"
    )
    either.add_argument(
        "--reveal-thresholds", action="store_true", help="faster, but clients see the thresholds"
    )
    _files(add_command(group, "encrypt", tree_encrypt), "public-key", "model", "out")
    _files(add_command(group, "query", tree_query), "public-key", "schema", "in", "out")
    parser = _files(add_command(group, "eval", tree_evaluate), "public-key", "in", "out")
    either = parser.add_mutually_exclusive_group(required=True)
    _files(either, "model", "encrypted-model", required=False)
    _files(add_command(group, "decrypt", tree_decrypt), "secret-key", "schema", "in")


def compare(arguments: argparse.Namespace) -> Report:
    """For each row of a CSV file, 1 if first > second, else 0.

    It plays all three parties, with a new key.
    """
    import xcmp

    parameters = xcmp.Parameters.choose(arguments.bits, largest=1)
    rows = _integers(arguments.input, parameters.bits, 2)
    test = xcmp.equal if arguments.equal else xcmp.greater
    seconds: dict[str, float] = {}
    with timed(seconds, "keygen"):
        public, secret = xcmp.generate_keys(parameters)
    result, sent = [], 0
    with timed(seconds, "protocol"):
        for row in _counted(rows, "comparing"):
            a, b = (xcmp.encrypt(public, value) for value in row)
            reply = xcmp.release(test(public, a, b))
            result.append(xcmp.decrypt(secret, reply))
            sent += a.size + b.size + reply.size
    return _results(result, bytes_sent=sent, seconds=seconds)


def keygen(arguments: argparse.Namespace) -> Report:
    """Decryptor or client: make DIR/public.key and DIR/secret.key, for a width or for a tree."""
    import xcmp

    if arguments.schema:
        parameters = xcmp.Schema.load(arguments.schema).parameters
    else:
        parameters = xcmp.Parameters.choose(arguments.bits, largest=1)
    paths = _new_files(arguments.out, "public.key", "secret.key")
    public, secret = xcmp.generate_keys(parameters)
    secret.save(paths[1])
    public.save(paths[0])
    return _wrote(*paths, fingerprint=public.fingerprint, degree=parameters.degree)


def encrypt(arguments: argparse.Namespace) -> Report:
    """Encryptor: encrypt the one column of a CSV file."""
    import xcmp

    key = _public_key(arguments)
    rows = _counted(_integers(arguments.input, key.parameters.bits, 1), "encrypting")
    xcmp.Number.save_all(arguments.out, (xcmp.encrypt(key, value) for (value,) in rows))
    return _wrote(arguments.out)


def evaluate(arguments: argparse.Namespace) -> Report:
    """Evaluator: for each pair of numbers, encrypt 1 if first > second, else 0."""
    import xcmp

    key = _public_key(arguments)
    first = xcmp.Number.load_all(arguments.first, key)
    second: Sequence[Any]
    if arguments.second:
        second = xcmp.Number.load_all(arguments.second, key)
    else:
        second = [value for (value,) in _integers(arguments.second_plain, key.parameters.bits, 1)]
    if len(first) != len(second):
        raise InputError(f"the first file has {len(first)} numbers, and the second {len(second)}")
    test = xcmp.equal if arguments.equal else xcmp.greater
    pairs = zip(_counted(first, "comparing"), second, strict=True)
    xcmp.Reply.save_all(arguments.out, (xcmp.release(test(key, a, b)) for a, b in pairs))
    return _wrote(arguments.out)


def decrypt(arguments: argparse.Namespace) -> Report:
    """Decryptor: print the results of `xcmp eval`."""
    import xcmp

    key = xcmp.SecretKey.load(arguments.secret_key)
    return _results(
        [xcmp.decrypt(key, reply) for reply in xcmp.Reply.load_all(arguments.input, key)]
    )


def tree_fit(arguments: argparse.Namespace) -> Report:
    """Model holder: fit a tree to a CSV file of features and labels.

    It writes DIR/tree.model, which is private, and DIR/tree.schema, which is for clients.
    """
    from xcmp import Tree, datasets

    estimator = datasets.estimator(
        regress=arguments.regress, depth=arguments.max_depth, leaves=arguments.max_leaves
    )
    features, labels, names = datasets.read_training(
        arguments.input, regress=arguments.regress, label=arguments.label
    )
    estimator.fit(features, labels)
    tree = Tree.from_sklearn(
        estimator, bits=arguments.bits, reveal_thresholds=arguments.reveal_thresholds, names=names
    )
    paths = _new_files(arguments.out, "tree.model", "tree.schema")
    tree.save(paths[0])
    tree.schema.save(paths[1])
    return _wrote(*paths, leaves=tree.leaves, encoding=tree.schema.encoding)


def tree_encrypt(arguments: argparse.Namespace) -> Report:
    """Model holder: encrypt a tree for the evaluator. The client must never get the result."""
    import xcmp

    key = _public_key(arguments)
    xcmp.Tree.load(arguments.model).encrypt(key).save(arguments.out)
    return _wrote(arguments.out)


def tree_query(arguments: argparse.Namespace) -> Report:
    """Client: encrypt each row of features in a CSV file."""
    import xcmp
    from xcmp.datasets import read_features

    key, schema = _public_key(arguments), xcmp.Schema.load(arguments.schema)
    rows = _counted(read_features(arguments.input, schema), "encrypting")
    xcmp.Query.save_all(arguments.out, (xcmp.encrypt_features(key, schema, row) for row in rows))
    return _wrote(arguments.out)


def tree_evaluate(arguments: argparse.Namespace) -> Report:
    """Evaluator: answer each query, with a plain or an encrypted tree."""
    import xcmp

    key = _public_key(arguments)
    queries = xcmp.Query.load_all(arguments.input, key)
    tree: xcmp.Tree | xcmp.EncryptedTree
    if arguments.model:
        tree = xcmp.Tree.load(arguments.model)
    else:
        tree = xcmp.EncryptedTree.load(arguments.encrypted_model, key)
    with progress("evaluating") as move:

        def answer(row: int) -> xcmp.TreeReply:
            return xcmp.evaluate_tree(
                key, tree, queries[row], lambda done, total: move(row + done / total, len(queries))
            )

        xcmp.TreeReply.save_all(arguments.out, map(answer, range(len(queries))))
    return _wrote(arguments.out)


def tree_decrypt(arguments: argparse.Namespace) -> Report:
    """Client: print the prediction for each row."""
    import xcmp

    key, schema = xcmp.SecretKey.load(arguments.secret_key), xcmp.Schema.load(arguments.schema)
    replies = xcmp.TreeReply.load_all(arguments.input, key)
    return _results([xcmp.decrypt_prediction(key, schema, reply) for reply in replies])


def _files(parser: Any, *names: str, required: bool = True) -> Any:
    for name in names:
        dest = "input" if name == "in" else name.replace("-", "_")
        parser.add_argument(
            f"--{name}", dest=dest, type=Path, required=required, metavar="FILE", help=_FILES[name]
        )
    return parser


def _public_key(arguments: argparse.Namespace) -> Any:
    """The key of a command that writes --out, once that is known to harm nothing."""
    from xcmp import PublicKey

    check_writable(arguments.out)
    for name, path in vars(arguments).items():
        if name != "out" and isinstance(path, Path) and path.resolve() == arguments.out.resolve():
            raise InputError(f"cannot write {path}: this command reads it")
    return PublicKey.load(arguments.public_key)


def _new_files(folder: Path, *names: str) -> list[Path]:
    paths = [folder / name for name in names]
    for path in paths:
        if path.exists():
            raise InputError(f"{path} exists, and is never overwritten: name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    return paths


def _integers(path: Path, bits: int, columns: int) -> list[list[int]]:
    from sunzi_core.sheets import read_integers

    rows = read_integers(path, 0, 2**bits - 1).rows
    if len(rows[0]) != columns:
        raise InputError(f"{path} needs {columns} value(s) in each row, and has {len(rows[0])}")
    return rows


def _counted(items: Sequence[T], title: str) -> Iterator[T]:
    with progress(title) as move:
        for done, item in enumerate(items, 1):
            yield item
            move(done, len(items))


def _results(result: list[Any], **more: Any) -> Report:
    # A label is another party's text: it may not move the cursor, or pass for several rows.
    lines = (text if text.isprintable() else repr(text) for text in map(str, result))
    return Report({"result": result, **more}, "\n".join(lines))


def _wrote(*paths: Path, **more: Any) -> Report:
    sizes = {str(path): path.stat().st_size for path in paths}
    text = "\n".join(f"wrote {name} ({size:,} bytes)" for name, size in sizes.items())
    return Report({"files": sizes, **more}, text)
