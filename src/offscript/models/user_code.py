"""Loading the user's bot afresh, with the source that its answers depend on."""

import ast
import contextlib
import importlib.util
import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MethodType

from offscript.errors import InputError
from offscript.inputs.files import expanded
from offscript.models.calls import digest
from offscript.models.files_read import INSTALLED, FilesRead


@dataclass(frozen=True)
class ModuleSource:
    """A module of the user's, found and read but not run."""

    name: str
    path: Path
    root: Path  # Where its imports start from.
    search_first: Path
    project: Path  # Its own folder.
    texts: dict[str, bytes]  # By path: its own, and those of the user's modules which it imports.

    @property
    def digest(self) -> str:
        return digest([text.hex() for text in self.texts.values()])


def find_source(place: str, *, may_import: bool) -> ModuleSource | None:
    """Returns the source of a file or a module, or None for the running program."""
    if place == "__main__":
        return None
    if place.endswith(".py") or Path(place).name != place:
        path = expanded(place).resolve()
        if not path.is_file():
            raise InputError(f"{place}: no such file. Check the path in the py: spec.")
        name = f"_offscript_bot_{digest(str(path))[:12]}"
        root = search_first = path.parent
    else:
        name, search_first = place, Path.cwd()
        if may_import:
            _search_first(search_first)
        found = importlib.util.find_spec(place) if may_import else _spec_without_imports(place)
        if found is None or not found.origin or not found.origin.endswith(".py"):
            raise InputError(f"there is no module {place!r}. For a file, write py:{place}.py:NAME.")
        path = Path(found.origin)
        root = path.parents[place.count(".") + (path.stem == "__init__")]
    project = root / path.relative_to(root).parts[0] if root.name in INSTALLED else root
    return ModuleSource(
        name, path, root, search_first, project, _with_own_imports(path, root, project)
    )


def _spec_without_imports(name: str) -> ModuleSpec | None:
    """Works like `find_spec`, which would run the packages that hold the module."""
    top, *parts = name.split(".")
    found = PathFinder.find_spec(top, [str(Path.cwd())]) or importlib.util.find_spec(top)
    for part in parts:
        found = found and PathFinder.find_spec(part, list(found.submodule_search_locations or ()))
    return found


def load_module(source: ModuleSource | None, files: FilesRead | None) -> object:
    """Returns the module, run afresh. `files` notes what it reads as it loads."""
    if source is None or files is None:
        return sys.modules["__main__"]
    _search_first(source.search_first)
    _forget([*source.texts, *files.modules_loaded_before()], source.root)
    spec = importlib.util.spec_from_file_location(source.name, source.path)
    if spec is None or spec.loader is None:
        raise InputError(f"{source.path.name} is not a Python file. Name one that ends in .py.")
    module = sys.modules[source.name] = importlib.util.module_from_spec(spec)
    with files.watching():
        spec.loader.exec_module(module)
    return module


def fingerprint_of_code(function: object) -> str:
    """Returns a digest of a live function or object: its code, and the constants that it holds.

    Numbers and texts that it closes over count, but not a list or a dict, which may be a log of
    its calls.
    """
    return digest(_described(function, depth=3))


def _described(value: object, depth: int) -> object:
    if isinstance(value, str | int | float | bytes | None):
        return repr(value)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, tuple):
        return [_described(entry, depth) for entry in value]
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _described(value.co_consts, depth)]
    if depth == 0 or isinstance(value, list | dict | set):
        return type(value).__name__
    if isinstance(value, FunctionType):
        held: tuple[object, ...] = ()
        with contextlib.suppress(ValueError):  # A variable that it closes over is not yet set.
            held = tuple(inspect.getclosurevars(value).nonlocals.values())
        return _described((value.__code__, value.__defaults__, held), depth - 1)
    if isinstance(value, MethodType):
        return _described(value.__func__, depth)
    if isinstance(value, partial):
        return _described((value.func, value.args, tuple(value.keywords.items())), depth - 1)
    methods = (var for var in vars(type(value)).values() if isinstance(var, FunctionType))
    return [type(value).__qualname__, *(_described(method.__code__, 0) for method in methods)]


def _forget(files: Iterable[str], root: Path) -> None:
    """Unloads the user's modules, so that old code never answers under the fingerprint of edited
    source.
    """
    for file in files:
        name = ".".join(Path(file).relative_to(root).with_suffix("").parts)
        if name.split(".")[0] not in (*sys.stdlib_module_names, "__main__", "offscript"):
            sys.modules.pop(name.removesuffix(".__init__"), None)
        with contextlib.suppress(OSError):  # Bytecode misses an edit made within the same second.
            Path(importlib.util.cache_from_source(file)).unlink()


def _search_first(folder: Path) -> None:
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    importlib.invalidate_caches()


def _with_own_imports(path: Path, root: Path, project: Path) -> dict[str, bytes]:
    """Returns the source of `path`, and of each module of the same project that it reaches."""
    files: dict[str, bytes] = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if str(file) in files or not file.is_relative_to(project) or not file.is_file():
            continue
        files[str(file)] = file.read_bytes()
        for node in ast.walk(ast.parse(files[str(file)], file.name)):
            if isinstance(node, ast.Import):
                base, names = root, [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = file.parents[node.level - 1] if node.level else root
                names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            else:
                continue
            for parts in (name.split(".") for name in names):
                for depth in range(1, len(parts) + 1):
                    stem = base.joinpath(*parts[:depth])
                    waiting += [stem.with_suffix(".py"), stem / "__init__.py"]
    return files
