"""The `py:` back end: the user's own bot, as a plain or async function."""

import ast
import asyncio
import importlib.util
import inspect
import sys
import traceback
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from offscript.errors import InputError, one_line, unknown
from offscript.models.base import Model
from offscript.models.calls import Failure, Reply, Request, digest, finished
from offscript.models.secrets import redacted
from offscript.models.threads import in_thread
from offscript.models.traffic import Traffic


class FunctionModel(Model):
    def __init__(
        self, name: str, function: Callable[..., Any], fingerprint: str, traffic: Traffic
    ) -> None:
        try:
            inspect.signature(function).bind([])
        except (TypeError, ValueError):
            raise InputError(
                f"{name} must be a function that takes one argument, the list of messages."
            ) from None
        self.name, self.fingerprint = name, fingerprint
        self._function, self._traffic = function, traffic

    @classmethod
    def of(cls, function: Callable[..., Any], traffic: Traffic, *, versioned: bool) -> Self:
        """A live function has no source that shows all its edits, so it replays only by version."""
        name = f"py:{getattr(function, '__name__', type(function).__name__)}"
        return cls(name, function, name if versioned else uuid.uuid4().hex, traffic)

    @classmethod
    def load(cls, spec: str, target: str, traffic: Traffic, *, versioned: bool) -> Self:
        place, _, attribute = target.rpartition(":")
        if not place or not attribute.isidentifier():
            raise InputError(f"{spec} names no function. Write it as py:bot.py:reply.")
        try:
            module, sources = _import(place)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{place} could not be loaded: {_described(error)}") from None
        if not hasattr(module, attribute):
            functions = [name for name, value in vars(module).items() if callable(value)]
            problem = unknown("function", attribute, functions) if functions else "no function."
            raise InputError(f"{place}: {problem}")
        function = getattr(module, attribute)
        if not sources:
            return cls.of(function, traffic, versioned=versioned)
        return cls(spec, function, f"py:{attribute}:{digest(sources)}", traffic)

    async def complete(self, request: Request) -> Reply | Failure:
        messages = [dict(message) for message in request.messages]
        async with self._traffic.slots:
            self._traffic.spend()
            try:
                async with asyncio.timeout(self._traffic.timeout) as deadline:
                    text = await self._call(messages)
            except Exception as error:
                if deadline.expired():
                    message = f"no reply within --timeout {self._traffic.timeout:g} s"
                    return Failure(reason="timeout", message=message)
                return Failure(reason="error", message=_described(error))
        if not isinstance(text, str):
            return Failure(reason="error", message=f"returned {type(text).__name__}, not a string")
        return finished(text)

    async def _call(self, messages: list[dict[str, object]]) -> object:
        if inspect.iscoroutinefunction(self._function):
            return await self._function(messages)
        result = await in_thread(lambda: self._function(messages))
        return await result if inspect.isawaitable(result) else result


def _described(error: BaseException) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    ours = last.filename == __file__
    place = "" if ours else f" ({Path(last.filename).name}, line {last.lineno})"
    return one_line(redacted(f"{type(error).__name__}: {error}")) + place


def _import(place: str) -> tuple[object, list[str]]:
    """The module, run afresh, with its source and that of the user's modules which it imports."""
    if place.endswith(".py") or Path(place).name != place:
        path = Path(place).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"{place}: no such file. Check the path in the py: spec.")
        root, name = path.parent, f"_offscript_bot_{digest(str(path))[:12]}"
        _search_first(root)
    elif place == "__main__":
        return sys.modules[place], []
    else:
        _search_first(Path.cwd())
        found = importlib.util.find_spec(place)
        if found is None or not found.origin or not found.origin.endswith(".py"):
            raise InputError(f"there is no module {place!r}. For a file, write py:{place}.py:NAME.")
        path, name = Path(found.origin), place
        root = path.parents[place.count(".") + (path.stem == "__init__")]
    files = _with_own_imports(path, root)
    for loaded, earlier in list(sys.modules.items()):
        # In a notebook, a helper imported earlier would answer under its edited source's name.
        if loaded != "__main__" and getattr(earlier, "__dict__", {}).get("__file__") in files:
            del sys.modules[loaded]
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise InputError(f"{place} is not a Python file. Name one that ends in .py.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled here, because cached bytecode misses an edit made within the same second.
    exec(compile(files[str(path)], str(path), "exec"), vars(module))
    return module, [source.hex() for source in files.values()]


def _search_first(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _with_own_imports(path: Path, root: Path) -> dict[str, bytes]:
    """The source of `path`, and of each module of the same project that it reaches."""
    installed = root.name in ("site-packages", "dist-packages")
    project = root / path.relative_to(root).parts[0] if installed else root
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
