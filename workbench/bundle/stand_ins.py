"""Empty modules in the place of large ones that a library imports at once, for work that Quadric never asks of it."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn

REPLACED = (
    *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"),  # by pyqtgraph
    "scipy.optimize._highspy",  # for linear programs
    *("scipy.integrate", "scipy.interpolate", "scipy.ndimage", "scipy.stats"),  # by scipy.signal
)


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> type:
        """Any name can be imported or inherited from, and fails when it is called."""
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*_: object, **__: object) -> NoReturn:
            raise ImportError(f"{self.__name__}.{name} was left out of the app")

        return type(name, (), {"__new__": refuse})


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_replaced = any(f"{name}.".startswith(f"{package}.") for package in REPLACED)
        return ModuleSpec(name, self, is_package=True) if is_replaced else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def install() -> None:
    sys.meta_path.insert(0, _Finder())
