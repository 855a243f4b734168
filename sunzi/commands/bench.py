"""`sunzi bench`."""

import argparse
import pkgutil
import sys
from dataclasses import asdict
from importlib import import_module

from sunzi import bench
from sunzi.interface import Commands, Report, add_command
from sunzi_core.errors import ResourceError


def _names() -> list[str]:
    modules = pkgutil.iter_modules(bench.__path__)
    return [module.name.replace("_", "-") for module in modules if module.name[0] != "_"]


def register(commands: Commands) -> None:
    parser = add_command(commands, "bench", run)
    parser.add_argument("name", nargs="?", choices=_names(), help="default: all but the long ones")


def run(arguments: argparse.Namespace) -> Report:
    """Measure speed against the targets, on an otherwise idle machine."""
    from tabulate import tabulate

    figures = []
    for name in [arguments.name] if arguments.name else _names():
        try:
            module = import_module(f"{bench.__name__}.{name.replace('-', '_')}")
            if getattr(module, "LONG", False) and not arguments.name:
                raise ResourceError("it takes many minutes, so it runs only when it is named")
            for figure in module.measure():
                print(
                    f"{name}: {figure.what}: {figure.measured:.4g} {figure.unit}", file=sys.stderr
                )
                figures.append(
                    {"bench": name, **asdict(figure), "ratio": figure.ratio, "met": figure.met}
                )
        except ResourceError as reason:
            if arguments.name:
                raise
            print(f"{name} is left out: {reason}", file=sys.stderr)
    return Report({"figures": figures}, tabulate(figures, headers="keys", floatfmt=".6g"))
