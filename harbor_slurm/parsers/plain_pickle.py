"""Reads a pickle of plain containers. It knows no opcode that imports or calls anything, so it can run no code."""

import pickletools
from typing import Any

from harbor_slurm.util.errors import BadInput

_VALUES = frozenset(
    "BININT BININT1 BININT2 LONG1 INT LONG BINFLOAT FLOAT BINUNICODE SHORT_BINUNICODE BINUNICODE8 UNICODE BINSTRING "
    "SHORT_BINSTRING BINBYTES SHORT_BINBYTES NONE".split()
)
_SHORT_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


def loads(data: bytes) -> Any:
    """Returns the pickled value, with lists for its tuples."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def take(start: int) -> list[Any]:
        items = stack[start:]
        del stack[start:]
        return items

    try:
        for opcode, argument, _ in pickletools.genops(data):
            name = opcode.name
            if name in _VALUES:
                stack.append(_usable(argument))
            elif name in ("BINGET", "LONG_BINGET"):
                stack.append(memo[argument])
            elif name in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
                memo[len(memo) if argument is None else argument] = stack[-1]
            elif name == "MARK":
                marks.append(len(stack))
            elif name in ("EMPTY_DICT", "EMPTY_LIST", "NEWTRUE", "NEWFALSE"):
                stack.append({} if name == "EMPTY_DICT" else [] if name == "EMPTY_LIST" else name == "NEWTRUE")
            elif name == "TUPLE" or name in _SHORT_TUPLES:
                stack.append(take(marks.pop() if name == "TUPLE" else len(stack) - _SHORT_TUPLES[name]))
            elif name in ("APPEND", "APPENDS"):
                items = take(marks.pop() if name == "APPENDS" else -1)
                stack[-1].extend(items)
            elif name in ("SETITEM", "SETITEMS"):
                items = take(marks.pop() if name == "SETITEMS" else -2)
                stack[-1].update(zip(items[::2], items[1::2], strict=True))
            elif name not in ("PROTO", "FRAME", "STOP"):
                raise BadInput(f"a pickle that holds more than plain data ({name}); it was not loaded")
        return stack[-1]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, MemoryError):
        raise BadInput("a damaged pickle") from None


def _usable(value: Any) -> Any:
    """Raises ValueError for what could not be printed: half of a character, or a number of thousands of digits."""
    str(value).encode()
    return value
