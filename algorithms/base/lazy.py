"""A value that is worked out on first use, and then kept."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """`functools.cached_property` without its lock, which in Python 3.11 makes all instances wait for one another.

    Two threads may both work the value out; they get the same object.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(f"{self._compute.__name__} belongs to an instance")
        value: T = instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))
        return value
