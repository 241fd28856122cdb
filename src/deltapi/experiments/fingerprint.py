"""Digests of everything that can change what a function returns."""

import dis
import hashlib
import importlib.metadata
import inspect
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

CACHED_FUNCTION: Any = type(cache(abs))
_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = [
    Path(str(folder)).resolve()
    for folder in (
        _PACKAGE,
        sysconfig.get_path("stdlib"),
        site.getusersitepackages(),
        *site.getsitepackages(),
    )
]
# Bookkeeping that Python adds to classes and modules. It differs between equal definitions.
_BOOKKEEPING = {
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    *("__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "__warningregistry__"),
    *("__dataclass_fields__", "__dataclass_params__", "_abc_impl"),
}


def package_source() -> str:
    """A digest of deltapi's source as it now stands on disk."""
    files = sorted(_PACKAGE.rglob("*.py"))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


@cache
def libraries() -> str:
    """A digest of the versions of Python and of every installed package."""
    found = (package.metadata for package in importlib.metadata.distributions())
    versions = sorted({f"{about['Name']} {about['Version']}" for about in found})
    return hashlib.sha256(repr((sys.version_info[:3], versions)).encode()).hexdigest()


class Fingerprint(NamedTuple):
    digest: str
    modules: set[ModuleType]  # the user's modules that were reached
    late_imports: set[str]  # the user's modules imported inside functions, which were not


def fingerprint(value: object) -> Fingerprint:
    """A digest of `value` and of the user's code and data that it reaches.

    Equal in every process for equal definitions, wherever they stand in a file or notebook.
    Installed code counts by name only: `libraries` and `package_source` cover it.
    """
    digest = hashlib.sha256()
    describer = _Describer(SimpleNamespace(write=digest.update), protocol=4)
    describer.seen, describer.modules, describer.late_imports = {}, set(), set()
    describer.dump(value)
    return Fingerprint(digest.hexdigest(), describer.modules, describer.late_imports)


def _is_users(name: str) -> bool:
    """Whether the module `name` is a notebook, a script or an editable file."""
    top = name.partition(".")[0]
    if top == "__main__":
        return True
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    if spec is None:
        return False
    places: Any = [spec.origin] if spec.has_location else spec.submodule_search_locations or []
    return not all(map(_is_installed, places))


@cache
def _is_installed(place: str) -> bool:
    path = Path(place).resolve()
    if any(map(path.is_relative_to, _INSTALLED)):
        return True
    # Elsewhere, as after pip install --target, an installer's record lists the file.
    root = path.parents[1] if path.stem == "__init__" else path.parent
    entry = "\n" + path.relative_to(root).as_posix() + ("/" if path.is_dir() else ",")
    records = root.glob("*.dist-info/RECORD")
    return any(entry in "\n" + record.read_text("utf-8") for record in records)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _late_imports(steps: list[dis.Instruction]) -> Iterator[str]:
    for level, step in zip(steps, steps[2:], strict=False):
        if step.opname == "IMPORT_NAME" and (level.argval or _is_users(step.argval)):
            yield "." * level.argval + step.argval


class _Describer(pickle.Pickler):
    """Walks a value as pickle does, but writes out the user's code where pickle would name it."""

    seen: dict[int, tuple[int, object]]
    modules: set[ModuleType]
    late_imports: set[str]

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:  # pickle would tell equal strings apart by identity
            return value.encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):  # their order changes from process to process
            members = [fingerprint(member) for member in value]
            self.modules.update(*(member.modules for member in members))
            self.late_imports.update(*(member.late_imports for member in members))
            return "set", sorted(member.digest for member in members)
        if isinstance(value, CodeType):
            parts = "code consts names varnames freevars argcount kwonlyargcount exceptiontable"
            return [getattr(value, f"co_{part}") for part in parts.split()]
        if isinstance(value, MappingProxyType):
            return dict(value)
        if inspect.isgetsetdescriptor(value):  # from 3.14, annotations hold the class's dict
            return [value.__name__]
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, FunctionType | ModuleType | type):
            if id(value) in self.seen:  # also ends recursion
                return self.seen[id(value)][0]
            self.seen[id(value)] = len(self.seen), value
            return self._definition(value)
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        from_numba = type(value).__module__.startswith("numba.")
        if isinstance(value, CACHED_FUNCTION) or from_numba and hasattr(value, "__wrapped__"):
            return type(value), value.__wrapped__, getattr(value, "targetoptions", None)
        return None

    def _definition(self, value: Any) -> Any:
        if isinstance(value, FunctionType):  # __module__ may be borrowed from a wrapped function
            home = value.__globals__.get("__name__") or "__main__"
        else:
            home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        users = _is_users(home)
        if users and home in sys.modules:
            self.modules.add(sys.modules[home])
        name = home, getattr(value, "__qualname__", "")
        if isinstance(value, FunctionType):
            # An installed decorator or factory may hold the user's function or values.
            held = [cell.cell_contents for cell in value.__closure__ or ()]
            if not users:
                public = getattr(sys.modules.get(value.__module__), value.__name__, None) is value
                if public and not _is_users(value.__module__):
                    return value.__module__, value.__name__
                return name, value.__code__, value.__defaults__, held
            steps = list(_instructions(value.__code__))
            self.late_imports.update(_late_imports(steps))
            names = sorted({s.argval for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
            used = {n: value.__globals__[n] for n in names if n in value.__globals__}
            defaults = value.__defaults__, value.__kwdefaults__
            return name, value.__code__, defaults, held, used, vars(value)
        if not users:
            return name
        members = {key: item for key, item in vars(value).items() if key not in _BOOKKEEPING}
        return name, getattr(value, "__bases__", ()), sorted(members.items())
