"""The two stand-ins for libnvidia-ml.so.1, both below the real pynvml.

The compiled one is a real shared library, for other processes to load. The other needs no compiler.
"""

import ctypes
import struct
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pynvml

from harbor_slurm.gpus.nvidia.nvml_calls import NOT_SUPPORTED
from harbor_slurm.simulator import answers
from harbor_slurm.simulator.machine import Machine

NAME = "libnvidia-ml.so.1"
_UNSIGNED_LONG_LONG = 3
_ASKED = struct.Struct("=II")  # fieldId, scopeId
_ANSWERED = struct.Struct("=II8s")  # valueType, nvmlReturn, value


def compile_into(folder: Path) -> Path:
    """Builds the shared library. Copy it into a machine's folder, and put that folder on the loader's path."""
    source = Path(__file__).with_name("standin.c").read_text()
    source += "".join(f"FUNCTION({name}, {shape[0]}, {shape[1]})\n" for name, shape in answers.FUNCTIONS.items())
    command = [
        "cc",
        "-O2",
        "-shared",
        "-fPIC",
        f"-Wl,-soname,{NAME}",
        "-x",
        "c",
        "-",
        "-o",
        str(folder / NAME),
        "-ldl",
    ]
    subprocess.run(command, input=source.encode(), check=True)
    return folder / NAME


def use_library(library: object) -> None:
    """Makes pynvml call this library. With None, it loads the machine's own when it next starts."""
    pynvml.nvmlLib = library
    pynvml._nvmlGetFunctionPointer_cache.clear()


class InProcess:
    """Takes the place of the loaded library in this process, for whichever machine was last shown."""

    def __init__(self) -> None:
        self.table: dict[answers.Key, answers.Answer] = {}
        self.consulted: list[answers.Key] = []
        self._sampled = 0

    def show(self, machine: Machine) -> None:
        """Answers for this machine, as it is now, from here on."""
        if pynvml.nvmlLib is not self:
            use_library(self)
        self.table, self.consulted = answers.table(machine), []

    def __getattr__(self, name: str) -> Callable[..., int]:
        if name not in answers.FUNCTIONS:
            raise AttributeError(name)
        return partial(self._call, name)

    def _answer(self, key: answers.Key) -> answers.Answer:
        self.consulted.append(key)
        return self.table.get(key, (NOT_SUPPORTED, []))

    def _call(self, name: str, *arguments: Any) -> int:
        handles, numbers = answers.FUNCTIONS[name]
        handle = ctypes.cast(arguments[0], ctypes.c_void_p).value or 0 if handles else 0
        first, second = [
            *(getattr(argument, "value", argument) for argument in arguments[handles : handles + numbers]),
            0,
            0,
        ][:2]
        self._sampled = handle if name == "nvmlGpmSampleGet" else self._sampled
        handle = self._sampled if name == "nvmlGpmMetricsGet" else handle
        code, outputs = self._answer((name, handle, first, second))
        if "RunningProcesses" in name and not code and arguments[2] is None:  # the caller first asks how many
            ctypes.memmove(arguments[1], outputs[0], len(outputs[0]))
            return answers.INSUFFICIENT_SIZE if outputs[1] else 0
        for pointer, data in zip(arguments[handles + numbers :], [] if code else outputs, strict=False):
            ctypes.memmove(pointer, data, len(data))
        if name == "nvmlDeviceGetFieldValues" and not code:
            self._fill(handle, arguments[2]._obj)
        return code

    def _fill(self, handle: int, fields: Any) -> None:
        """Writes the array's bytes, because pynvml's structures make each attribute a Python call."""
        raw, layout = memoryview(fields).cast("B"), pynvml.c_nvmlFieldValue_t
        for at in range(0, len(raw), ctypes.sizeof(layout)):
            field, scope = _ASKED.unpack_from(raw, at)
            code, value = self._answer(("field", handle, field, scope))
            _ANSWERED.pack_into(raw, at + layout.valueType.offset, _UNSIGNED_LONG_LONG, code, b"".join(value))


IN_PROCESS = InProcess()  # pynvml has one library for the whole process
