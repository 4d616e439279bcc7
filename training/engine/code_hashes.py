"""Hashes of the source code that training depends on, by which a checkpoint is found stale.

Comments, docstrings, formatting and the hooks that only the exporter calls are not hashed.
"""

import ast
import hashlib
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from torch import nn

from .recipe import Recipe
from .trainable import Trainable

TRAINING_PACKAGE = __name__.rsplit(".", 2)[0]  # "zoo.training" in a wheel
PROJECT_PREFIXES = (f"{TRAINING_PACKAGE}.", "zoo.networks.")
# The loaders' results are hashed instead of their code.
EXCLUDED_PREFIXES = tuple(
    f"{TRAINING_PACKAGE}.{name}"
    for name in (
        "data.corpora",
        "data.custom",
        "data.downloads",
        "data.image",
        "data.store",
        "export",
        "reporting",
    )
)
EXPORT_HOOKS = frozenset(vars(Recipe)) - frozenset(dir(Trainable))


def hash_training_code(recipe: Trainable[Any, Any], network: nn.Module) -> dict[str, str]:
    """Return a hash for each module that defines `recipe` or `network`, or that those use."""
    instances = recipe, recipe.settings, *network.modules()
    pending = {base.__module__ for instance in instances for base in type(instance).__mro__}
    pending = {name for name in pending if name == type(recipe).__module__ or _is_hashed(name)}
    results: dict[str, str] = {}
    while pending:
        name = pending.pop()
        results[name], dependencies = _analyze_module(name)
        pending |= set(filter(_is_hashed, dependencies)) - results.keys()
    return {name.removeprefix("zoo."): digest for name, digest in results.items()}


def _is_hashed(module_name: str) -> bool:
    return module_name.startswith(PROJECT_PREFIXES) and not module_name.startswith(
        EXCLUDED_PREFIXES
    )


class _TrainingCodeExtractor(ast.NodeTransformer):
    """Removes imports, docstrings and export hooks, and collects the names that the rest uses."""

    def __init__(self) -> None:
        self.imports: list[ast.ImportFrom] = []
        self.used_names: set[str] = set()

    def visit_Import(self, node: ast.Import) -> None:
        return None

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.imports.append(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        return None if node.name in EXPORT_HOOKS else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.Name:
        self.used_names.add(node.id)
        return node


@cache  # a later call must describe the code that was imported, not a file that was since edited
def _analyze_module(module_name: str) -> tuple[str, frozenset[str]]:
    """Return the hash of an imported module, and the modules that define the names it uses."""
    module = sys.modules.get(module_name)
    source_path = Path(getattr(module, "__file__", None) or "")
    if module is None or not source_path.is_file():  # a notebook or an interactive session
        return "", frozenset()
    extractor = _TrainingCodeExtractor()
    tree = extractor.visit(ast.parse(source_path.read_bytes()))
    dependencies = set()
    for node in extractor.imports:
        origin = resolve_name("." * node.level + (node.module or ""), module.__package__)
        for alias in node.names:
            if (name := alias.asname or alias.name) in extractor.used_names:
                submodule = f"{origin}.{alias.name}"
                defining_module = getattr(vars(module).get(name), "__module__", None) or origin
                dependencies |= {origin, submodule, defining_module} & sys.modules.keys()
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest()[:16], frozenset(dependencies)
