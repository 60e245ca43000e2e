"""The import hook that keeps released paths and names working. `moved.txt` is its table."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

MODULES: dict[str, str] = {}
NAMES: dict[str, dict[str, str]] = {}
_TABLE = __spec__.loader.get_data(f"{__file__.rpartition('.')[0]}.txt")  # type: ignore[union-attr]
for _old, _, _new in (row.partition(" -> ") for row in _TABLE.decode().splitlines()):
    _module, _, _name = _old.partition(":")
    if _new:
        (NAMES.setdefault(_module, {}) if _name else MODULES)[_name or _module] = _new


def present_path(dotted: str) -> str:
    """Where a module, or a name inside one, is now."""
    for old, new in MODULES.items():
        if f"{dotted}.".startswith(f"{old}."):
            dotted = new + dotted.removeprefix(old)
    module, _, name = dotted.rpartition(".")
    other, _, new = NAMES.get(module, {}).get(name, "").rpartition(":")
    return f"{other or module}.{new}" if new else dotted


class MovedFinder:
    """An old path gives the very module that the new one gives, with its old names added."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.startswith("decode_") and (new := present_path(name)) != name:
            from importlib.util import find_spec

            real = find_spec(new)
            return real and ModuleSpec(name, _Alias(real), origin=real.origin)  # type: ignore[arg-type]
        if name in NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _WithOldNames(spec.loader)  # type: ignore[assignment]
            return spec
        return None


class _Alias:
    def __init__(self, real: Any) -> None:
        self.real = real

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self.real.name)

    def get_code(self, name: str) -> Any:  # For `python -m`.
        return self.real.loader.get_code(self.real.name)


class _WithOldNames:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        names = NAMES[module.__name__]

        def renamed(name: str) -> Any:
            if name not in names:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            other, _, new = names[name].rpartition(":")
            return getattr(import_module(other) if other else module, new)

        vars(module)["__getattr__"] = renamed
        for old, new in names.items():
            if "." in old:
                _add_member(getattr(module, old.partition(".")[0]), old.partition(".")[2], new)


def _add_member(owner: type, old: str, new: str) -> None:
    forward = property(lambda it: getattr(it, new), lambda it, value: setattr(it, new, value))
    setattr(owner, old, vars(owner).get(new, forward))
