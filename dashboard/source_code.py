"""Source listings for "The code". Files are parsed, not imported, so torch is not needed."""

import ast
import textwrap
from functools import cache

from zoo.paths import IS_INSTALLED, PROJECT_ROOT


@cache
def read_source(reference: str) -> str:
    """Return the source of `reference`: "directory/file.py", or "directory/file.py::Class.method".

    Raises:
        LookupError: If the file does not define the symbol.
    """
    path, _, symbol = reference.partition("::")
    relative_path = path.removeprefix("zoo/") if IS_INSTALLED else path
    text = (PROJECT_ROOT / relative_path).read_text(encoding="utf-8")
    node: ast.Module | ast.ClassDef | ast.FunctionDef = ast.parse(text)
    for name in filter(None, symbol.split(".")):
        definitions = {
            child.name: child
            for child in node.body
            if isinstance(child, ast.ClassDef | ast.FunctionDef)
        }
        if name not in definitions:
            raise LookupError(f"{path} does not define {symbol}.")
        node = definitions[name]
    return textwrap.dedent(ast.get_source_segment(text, node, padded=True) or text)
