"""Reading plain values out of a pickle without running it: nothing it names is imported or called."""

from __future__ import annotations

import pickletools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = re.compile(r"(SHORT_)?(BIN)?(INT|LONG|FLOAT|STRING|UNICODE|BYTES|BYTEARRAY)\d?")
_IS_LITERAL = {code.name: bool(_LITERALS.fullmatch(code.name)) for code in pickletools.opcodes}
_TUPLE_SIZES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


@dataclass(eq=False)
class UnbuiltObject:
    """An object that unpickling would have built."""

    name: str
    arguments: Any = ()
    state: Any = None


def plain_value(pickled: bytes) -> Any:
    """Numbers, text, lists, tuples and dicts, with a `UnbuiltObject` for all else. ValueError if it is no pickle."""
    machine = _Machine()
    try:
        for code, argument, _ in pickletools.genops(pickled):
            machine.step(code.name, argument)
        return machine.stack.pop()
    except (IndexError, KeyError, TypeError, AttributeError) as error:
        raise ValueError("a pickled value is garbled") from error


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def step(self, code: str, argument: Any) -> None:
        stack = self.stack
        if code.endswith("GET"):
            stack.append(self.memo[argument])
        elif code == "MEMOIZE" or code.endswith("PUT"):
            self.memo[len(self.memo) if argument is None else argument] = stack[-1]
        elif _IS_LITERAL[code] or code in _CONSTANTS:
            stack.append(_CONSTANTS.get(code, argument))
        elif code == "MARK":
            self.marks.append(len(stack))
        elif code not in ("PROTO", "FRAME", "STOP", "READONLY_BUFFER") and not self._collect(code):
            self._describe(code, argument)

    def _take(self, count: int | None = None) -> list[Any]:
        """The top `count` items, or those above the last mark."""
        start = self.marks.pop() if count is None else len(self.stack) - count
        items, self.stack[start:] = self.stack[start:], []
        return items

    def _collect(self, code: str) -> bool:
        if code in ("LIST", "EMPTY_LIST"):
            self.stack.append(self._take(None if code == "LIST" else 0))
        elif code == "TUPLE" or code in _TUPLE_SIZES:
            self.stack.append(tuple(self._take(_TUPLE_SIZES.get(code))))
        elif code in ("APPEND", "APPENDS"):
            items = self._take(1 if code == "APPEND" else None)
            self.stack[-1].extend(items)
        elif code in ("DICT", "EMPTY_DICT", "SETITEM", "SETITEMS"):
            items = self._take({"EMPTY_DICT": 0, "SETITEM": 2}.get(code))
            if code.endswith("DICT"):
                self.stack.append({})
            self.stack[-1].update(zip(items[::2], items[1::2], strict=True))
        else:
            return False
        return True

    def _describe(self, code: str, argument: Any) -> None:
        if code in ("GLOBAL", "STACK_GLOBAL"):
            self.stack.append(UnbuiltObject(argument.split()[-1] if code == "GLOBAL" else self._take(2)[1]))
        elif code in ("REDUCE", "NEWOBJ"):
            function, arguments = self._take(2)
            self.stack.append(_simplified(UnbuiltObject(function.name, arguments)))
        elif code == "BUILD":
            target, state = self._take(2)
            target.state = state
            self.stack.append(target)
        else:
            raise ValueError(f"a pickled value holds more than plain data: {code}")


def _simplified(call: UnbuiltObject) -> Any:
    """NumPy's scalars, and bytes in the oldest protocol, are pickled as calls."""
    match call:
        case UnbuiltObject("encode", (str(text), "latin1")):
            return text.encode("latin1")
        case UnbuiltObject(
            "scalar", (UnbuiltObject("dtype", (str(kind), *_), (_, "<" | ">" | "|" as order, *_)), bytes(raw))
        ):
            if re.fullmatch(r"[biufUS][1-9]\d{0,5}", kind):
                return np.frombuffer(raw, order + kind)[0].item()
    return call
