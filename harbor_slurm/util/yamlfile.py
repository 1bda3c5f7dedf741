"""Reads a YAML file that a person wrote into a typed value, with errors that name the file and key."""

import codecs
import copy
import os
import re
import stat
from typing import Any, TypeVar

import msgspec
import yaml

from harbor_slurm.util.errors import BadInput

T = TypeVar("T")
MAX_BYTES = 1 << 20
MAX_VALUES = 200_000
_INT, _STR = "tag:yaml.org,2002:int", "tag:yaml.org,2002:str"


class _Keys(yaml.constructor.SafeConstructor):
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
    """Its numbers are decimal. YAML 1.1 reads 030 in base 8, and a PCI address such as 0000:17:00.0 in base 60."""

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
        """PyYAML trusts a value to fit its tag, and lets an escape give half of a character."""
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
    """Several times as fast, but deep nesting overflows its stack."""


def load(path: str | os.PathLike[str], shape: type[T], shipped: bool = False) -> T:
    data = read(path, shipped)
    try:
        return convert(data, shape, os.fspath(path))
    except BadInput as error:
        misread = re.search("expected a mapping, got text|:.*: unknown key", str(error).removeprefix(f"{path}: "))
        if misread and (slip := _unspaced_key(_read_text(os.fspath(path)))):
            raise BadInput(f"{path}: {slip}") from None
        raise


def read(path: str | os.PathLike[str], shipped: bool = False) -> Any:
    text = _read_text(os.fspath(path))
    try:
        data = yaml.load(text, _FastLoader if shipped else _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        # An unclosed bracket or quote is noticed only further down.
        if error.context_mark and re.search("flow|quoted|simple key", error.context or ""):
            mark = error.context_mark
        number = mark.line + 1 if mark else 1
        line = "".join(text.splitlines()[number - 1 : number]).strip()[:60]
        if re.search("not allowed here|expected ':'", error.problem or "") and (slip := _unspaced_key(text)):
            raise BadInput(f"{path}: {slip}") from None
        raise BadInput(
            f"{path}: line {number} ({line!r}) is not valid YAML: {error.problem}{_what_to_quote(error, text)}"
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    return data


def convert(data: Any, shape: type[T], where: str) -> T:
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if value is not None}  # `key:` alone is unset
    try:
        return msgspec.convert({} if data is None else data, shape)
    except msgspec.ValidationError as error:
        raise BadInput(f"{where}: {_plain_words(_with_names(str(error), data, shape), shape)}") from None


def _unspaced_key(text: str) -> str | None:
    """YAML reads `key:value` as one word, and stumbles only later."""
    for number, line in enumerate(text.splitlines(), 1):
        bare = re.sub(r"""(^|\s)#.*|"[^"]*"|'[^']*'|\[[^\[\]{}]*\]""", " ", line)
        if ":\xa0" in bare:
            return f"line {number}: a no-break space follows the colon, as when text is pasted. Type a plain one"
        if found := re.search(r"(?:^\s*|[{,]\s*)([a-z_]+)(?::(?!//)(?=\S)|\s*=)", bare):
            return f"line {number} ({line.strip()[:60]!r}): write a colon and a space after the key: `{found[1]}: ...`"
    return None


def _what_to_quote(error: yaml.MarkedYAMLError, text: str) -> str:
    """The value in which a sign has a meaning to YAML."""
    mark = error.problem_mark
    line = "".join(text.splitlines()[mark.line : mark.line + 1]) if mark else ""
    for word in re.finditer(r"[%@*][^\s,\]}]*(?:\[[^\]]*\])?|(?:[\w.*-]+\[[^\]]*\])+[\w.*-]*", line):
        if mark and word.start() <= mark.column < word.end():
            return f'. Put the value in quotes: "{word[0]}"'
    return ""


def _with_names(message: str, data: Any, shape: type[object]) -> str:
    """msgspec writes `[...]` for a key of the user's own. It is the first one that gives this error by itself."""
    problem, at, place = message.rpartition(" - at `$")
    if "[...]" not in place:
        return message
    data = inside = copy.deepcopy(data)
    for step in re.findall(r"\.(\w+)|\[(\d+)\]|\[\.\.\.\]", place):
        if any(step):
            inside = inside[step[0] or int(step[1])]
            continue
        for key, value in list(inside.items()):
            inside.clear()
            inside[key] = value
            try:
                msgspec.convert(data, shape)
            except msgspec.ValidationError as error:
                if str(error) == message:
                    place, inside = place.replace("[...]", f".{key}", 1), value
                    break
        else:
            break
    return problem + at + place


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
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _refuse_alias_bombs(root: yaml.Node) -> None:
    """Before anything is built, since `<<` copies what it merges."""
    todo, count = [root], 0
    while todo:
        node = todo.pop()
        if isinstance(node, yaml.CollectionNode):
            count += len(node.value)
            if count > MAX_VALUES:
                raise ValueError(f"it expands to more than {MAX_VALUES:,} values")
            todo += [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value


def _plain_words(message: str, shape: type[object]) -> str:
    problem, _, place = message.replace(" - at `key` in `$", " - at `$").partition(" - at `$")
    key = place.strip(".`")
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.S):
        from difflib import get_close_matches

        known = [field.encode_name for field in getattr(_kind_at(shape, key), "fields", ())]
        hint = "".join(f"; did you mean {name}?" for name in get_close_matches(unknown[1], known, 1))
        return f"{key + '.' if key else ''}{unknown[1]}: unknown key{hint}"
    if wrong := re.fullmatch(r"Invalid enum value (.*)", problem, re.S):
        problem = f"{wrong[1]} is not one of its choices{_choices(shape, key)}"
    for jargon, word in (
        ("object", "a mapping"),
        ("array", "a list"),
        ("str", "text"),
        ("float", "a number"),
    ):
        problem = re.sub(rf"`{jargon}( \| null)?`", word, problem)
    problem = problem.replace("`int | float`", "a number").replace("`null`", "nothing")
    problem = (
        problem.replace("Object missing required field", "lacks the key")
        .replace("`int`", "a whole number")
        .replace("Expected", "expected")
    )
    if re.fullmatch(r"expected text, got (a number|a whole number|`bool`|`date(time)?`)", problem):
        problem += "; put it in quotes"
    return f"{key}: {problem}" if key else problem


def _choices(shape: type[object], key: str) -> str:
    kind = _kind_at(shape, key)
    values = getattr(getattr(kind, "key_type", kind), "values", None)
    return f": {', '.join(map(str, values))}" if values else ""


def _kind_at(shape: type[object], key: str) -> Any:
    from msgspec import inspect

    def within(kind: Any) -> Any:
        if isinstance(kind, inspect.UnionType):
            return within(next((one for one in kind.types if not isinstance(one, inspect.BoolType)), None))
        return within(kind.item_type) if hasattr(kind, "item_type") else kind

    kind = within(inspect.type_info(shape))
    for name in filter(None, re.sub(r"\[\d+\]", "", key).split(".")):
        fields = {field.encode_name: field.type for field in getattr(kind, "fields", ())}
        kind = within(getattr(kind, "value_type", None) or fields.get(name))
    return kind
