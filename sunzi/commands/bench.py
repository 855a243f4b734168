"""`sunzi bench`."""

import argparse
import pkgutil
import sys
from dataclasses import asdict
from importlib import import_module

from sunzi import bench
from sunzi.interface import Commands, Report, add_command


def _names() -> list[str]:
    modules = pkgutil.iter_modules(bench.__path__)
    return [module.name.replace("_", "-") for module in modules if module.name[0] != "_"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "bench", run)
    parser.add_argument("name", nargs="?", choices=_names(), help="default: all of them")


def run(arguments: argparse.Namespace) -> Report:
    """Measure speed against the targets, on an otherwise idle machine."""
    from tabulate import tabulate

    figures = []
    for name in [arguments.name] if arguments.name else _names():
        for figure in import_module(f"{bench.__name__}.{name.replace('-', '_')}").measure():
            print(f"{name}: {figure.what}: {figure.measured:.4g} {figure.unit}", file=sys.stderr)
            figures.append(
                {"bench": name, **asdict(figure), "ratio": figure.ratio, "met": figure.met}
            )
    return Report({"figures": figures}, tabulate(figures, headers="keys", floatfmt=".6g"))
