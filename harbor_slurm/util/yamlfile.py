"""Reads a YAML file that a person wrote into a typed value, with errors that name the file and key."""

import json
import os
import re
import stat
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
import yaml

from harbor_slurm.util.decoding import LATIN_1
from harbor_slurm.util.errors import BadInput

T = TypeVar("T")
MAX_BYTES = 1 << 20
MAX_VALUES = 200_000
_INT, _STR = "tag:yaml.org,2002:int", "tag:yaml.org,2002:str"

_NOUNS = {
    dict: "a mapping",
    list: "a list",
    tuple: "a list",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    NoneType: "nothing",
}
_LIMITS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<=", "min_length": "of length >=", "max_length": "of length <="}


class _Keys(yaml.constructor.SafeConstructor):
    """Reads every key as text, and refuses one that is set twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
                continue
            key.tag = _STR  # YAML 1.1 would read the key `on` as true
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


class _Loader(yaml.SafeLoader, _Keys):
    """Reads numbers as decimal. YAML 1.1 reads 030 in base 8, and a PCI address such as 0000:17:00.0 in base 60."""

    def resolve(self, kind: type[yaml.Node], value: str, implicit: tuple[bool, bool]) -> str:
        is_plain = kind is yaml.ScalarNode and implicit[0]
        if is_plain and re.fullmatch(r"[-+]?[0-9]+", value):
            return _INT
        tag: str = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        return _STR if is_plain and ":" in value and tag.endswith((":int", ":float")) else tag

    def construct_document(self, node: yaml.Node) -> Any:
        _refuse_alias_bombs(node)
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Refuses a value that does not fit its tag, or holds half of a character. PyYAML checks neither."""
        try:
            if node.tag == _INT and isinstance(node.value, str):
                node.value = re.sub(r"^([-+]?)0[0_]*(?=[0-9])", r"\1", node.value)
            value = super().construct_object(node, deep)
            if isinstance(value, str):
                value.encode()
            elif isinstance(value, int):
                value.to_bytes(8, "big", signed=True)
        except (ValueError, LookupError, AttributeError, OverflowError):
            problem = f"{str(node.value)[:40]!a} is no usable {node.tag.rpartition(':')[2]}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None
        return value


class _FastLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader), _Keys):  # type: ignore[misc]
    """Reads the shipped files several times as fast. Deep nesting overflows its stack, so it reads no user's."""


def load(path: str | os.PathLike[str], shape: type[T], shipped: bool = False) -> T:
    """Reads a file into a value of this type. `shipped` marks one of Harbor's own files, which is read faster."""
    data = read(path, shipped)
    try:
        return convert(data, shape, os.fspath(path))
    except _MisreadKey:
        if slip := _unspaced_key(_read_text(os.fspath(path))):
            raise BadInput(f"{path}: {slip}") from None
        raise


def read(path: str | os.PathLike[str], shipped: bool = False) -> Any:
    """Reads a file into plain mappings, lists and values."""
    text = _read_text(os.fspath(path))
    try:
        return yaml.load(text, _FastLoader if shipped else _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        # An unclosed bracket or quote is noticed only further down.
        if error.context_mark and re.search("flow|quoted|simple key", error.context or ""):
            mark = error.context_mark
        number = mark.line + 1 if mark else 1
        line = "".join(text.splitlines()[number - 1 : number]).strip()[:60]
        may_lack_a_space = ":\xa0" in text or re.search("not allowed here|expected ':'", error.problem or "")
        if may_lack_a_space and (slip := _unspaced_key(text)):
            raise BadInput(f"{path}: {slip}") from None
        raise BadInput(
            f"{path}: line {number} ({line!r}) is not valid YAML: {error.problem}{_what_to_quote(error, text)}"
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def convert(data: Any, shape: type[T], where: str) -> T:
    """Turns what `read` returned into a value of this type. An error begins with `where` and the key's path."""
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if value is not None}  # `key:` alone is unset
    data = {} if data is None else data
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError:
        raise _mistake(data, shape, where, "") from None


class _MisreadKey(BadInput):
    """A mistake that a missing space after a key's colon would explain."""


def _mistake(value: Any, shape: Any, where: str, path: str) -> BadInput:
    """Finds the innermost value that does not fit its type, and says what the type allows."""
    at = f"{where}: {path.lstrip('.')}" if path else where
    options = list(_options(shape))
    kind: Any = next((kind for kind, _ in options if _is_meant_for(value, kind)), None)
    inside: list[tuple[str, Any, Any]] = []  # a step of the path, the value there, and its type
    if _is_struct(kind):
        fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
        config = kind.__struct_config__
        for key in value if config.forbid_unknown_fields else ():
            if key not in fields and key != config.tag_field:
                from difflib import get_close_matches

                hint = "".join(f"; did you mean {name}?" for name in get_close_matches(str(key), fields, 1))
                error = _MisreadKey if ":" in str(key) else BadInput
                return error(f"{where}: {f'{path}.{key}'.lstrip('.')}: unknown key{hint}")
        if missing := [key for key, field in fields.items() if field.required and key not in value]:
            return BadInput(f"{at}: lacks the key `{missing[0]}`")
        inside = [(f".{key}", inner, fields[key].type) for key, inner in value.items() if key in fields]
    elif get_origin(kind) is dict:
        inside = [(f".{key}", *pair) for key in value for pair in zip((key, value[key]), get_args(kind), strict=True)]
    elif kind and (items := get_args(kind)):
        repeats = len(items) == 1 or items[-1] is ...
        kinds = [items[0]] * len(value) if repeats else items
        inside = [(f"[{index}]", *pair) for index, pair in enumerate(zip(value, kinds, strict=False))]
    for step, inner, inner_shape in inside:
        if _refusal(inner, inner_shape):
            return _mistake(inner, inner_shape, where, path + step)
    if _is_struct(kind):  # every key is sound, so the type's own check refused it
        return BadInput(f"{at}: {_refusal(value, kind)}")
    return _wrong_value(value, [option for option in options if option[0] is not NoneType], at)


def _wrong_value(value: Any, options: list[tuple[Any, msgspec.Meta]], at: str) -> BadInput:
    if all(get_origin(kind) is Literal for kind, _ in options):
        choices = sorted(str(choice) for kind, _ in options for choice in get_args(kind))
        return BadInput(f"{at}: {value!r:.60} is not one of its choices: {', '.join(choices)}")
    bases = [dict if _is_struct(kind) else get_origin(kind) or kind for kind, _ in options]
    wanted = dict.fromkeys(_in_words(kind, base, meta) for (kind, meta), base in zip(options, bases, strict=True))
    is_out_of_range = type(value) in bases or (type(value) is int and float in bases)
    got = f"{value!r:.60}" if is_out_of_range else _NOUNS.get(type(value), f"a {type(value).__name__}")
    hint = "; put it in quotes" * (set(bases) == {str} and not isinstance(value, str | list | dict | NoneType))
    error = _MisreadKey if isinstance(value, str) and dict in bases else BadInput
    return error(f"{at}: expected {' or '.join(wanted)}, got {got}{hint}")


def _in_words(kind: Any, base: Any, meta: msgspec.Meta) -> str:
    if base is Literal:
        return " or ".join(map(str, get_args(kind)))
    limits = [f"{sign} {limit:g}" for name, sign in _LIMITS.items() if (limit := getattr(meta, name)) is not None]
    limits += [f"that matches {meta.pattern}"] if meta.pattern else []
    return meta.description or f"{_NOUNS.get(base, base.__name__)} {' and '.join(limits)}".strip()


def _options(shape: Any, meta: msgspec.Meta = msgspec.Meta()) -> Iterator[tuple[Any, msgspec.Meta]]:  # noqa: B008
    """Yields each type that a union allows, with its limits."""
    if get_origin(shape) is Annotated:
        yield from _options(*get_args(shape)[:2])
    elif get_origin(shape) in (Union, UnionType):
        for option in get_args(shape):
            yield from _options(option, meta)
    else:
        yield shape, meta


def _is_meant_for(value: Any, kind: Any) -> bool:
    """Whether the value is a mapping or a list, and this type is the one of a union that would hold it."""
    if _is_struct(kind):
        config = kind.__struct_config__
        return isinstance(value, dict) and (config.tag is None or value.get(config.tag_field) == config.tag)
    if isinstance(value, list):
        return get_origin(kind) in (list, tuple, set, frozenset)
    return isinstance(value, dict) and get_origin(kind) is dict


def _is_struct(kind: Any) -> bool:
    return hasattr(kind, "__struct_config__")


def _refusal(value: Any, shape: Any) -> msgspec.ValidationError | None:
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        return error
    return None


def _unspaced_key(text: str) -> str | None:
    """Describes the first `key:value` with no space, if there is one. YAML takes it for a word, and fails later."""
    for number, line in enumerate(text.splitlines(), 1):
        bare = re.sub(r"""(^|\s)#.*|"[^"]*"|'[^']*'|\[[^\[\]{}]*\]""", " ", line)
        if ":\xa0" in bare:
            return f"line {number}: a no-break space follows the colon, as when text is pasted. Type a plain one"
        if key := re.search(r"(?:^\s*|[{,]\s*)([a-z_]+)(?::(?!//)(?=\S)|\s*=)", bare):
            return f"line {number} ({line.strip()[:60]!r}): write a colon and a space after the key: `{key[1]}: ...`"
    return None


def _what_to_quote(error: yaml.MarkedYAMLError, text: str) -> str:
    """Returns advice to quote the value at the error, if it holds a character that means something to YAML."""
    mark = error.problem_mark
    line = "".join(text.splitlines()[mark.line : mark.line + 1]) if mark else ""
    for word in re.finditer(r"[%@*][^\s,\]}]*(?:\[[^\]]*\])?|(?:[\w.*-]+\[[^\]]*\])+[\w.*-]*", line):
        if mark and word.start() <= mark.column < word.end():
            return f'. Put the value in quotes: "{word[0]}"'
    return ""


def _read_text(path: str) -> str:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise BadInput(f"{path}: not a regular file")
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path}: larger than {MAX_BYTES >> 20} MiB")
    return data.decode(json.detect_encoding(data), LATIN_1)


def _refuse_alias_bombs(root: yaml.Node) -> None:
    """Counts the values that aliases expand to. It runs before anything is built, since `<<` copies what it merges."""
    todo, count = [root], 0
    while todo:
        node = todo.pop()
        if isinstance(node, yaml.CollectionNode):
            count += len(node.value)
            if count > MAX_VALUES:
                raise ValueError(f"it expands to more than {MAX_VALUES:,} values")
            todo += [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
