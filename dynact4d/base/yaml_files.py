"""YAML files that users write, read within limits and without YAML 1.1's guesses at types."""

from pathlib import Path
from typing import Any

import yaml

from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_NODES


class _Loader(yaml.CSafeLoader):
    """Leaves `007`, `1.10`, `no` and `2027-01-02` as text: the schema knows what each key should be."""

    def construct_plain(self, node: yaml.ScalarNode) -> Any:
        try:
            value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        except ValueError:
            return node.value
        return value if isinstance(value, int | float) and str(value).lower() == node.value else node.value


for _tag in ("int", "float", "bool", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_plain)


def read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_YAML_BYTES // 2**20} MiB")
        content = path.read_bytes()
        _check_structure(path, content)
        return yaml.load(content, _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = b"\t" in b"".join(content.splitlines()[line : line + 1])
        hint = "; YAML is indented with spaces, and this line has a tab" if tabbed else ""
        raise InputError(f"{path}, line {line + 1}: not valid YAML: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML text; save it as UTF-8 ({str(error).splitlines()[0]})") from error


def _check_structure(path: Path, content: bytes) -> None:
    """Refuse repeated keys, and nesting or aliases past the limits, before anything is built."""
    nodes = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    levels: list[dict[str, Any]] = [{"keys": None, "children": 0, "height": 0}]
    for event in yaml.parse(content, _Loader):
        size, height = 1, 0
        where = f"{path}, line {event.start_mark.line + 1 if event.start_mark else 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            keys: set[str] | None = set() if isinstance(event, yaml.MappingStartEvent) else None
            levels.append({"keys": keys, "children": 0, "height": 0, "anchor": event.anchor, "first": nodes})
        elif isinstance(event, yaml.CollectionEndEvent):
            level = levels.pop()
            height = level["height"] + 1
            anchors[level["anchor"]] = nodes - level["first"], height
        elif isinstance(event, yaml.AliasEvent):
            if any(level.get("anchor") == event.anchor for level in levels):
                raise InputError(f"{where}: the alias *{event.anchor} contains itself")
            size, height = anchors.get(event.anchor, (1, 0))
        elif not isinstance(event, yaml.ScalarEvent):
            continue
        elif levels[-1]["keys"] is not None and levels[-1]["children"] % 2 == 0:
            if event.value in levels[-1]["keys"]:
                raise InputError(f"{where}: the key {event.value!r} is given twice")
            levels[-1]["keys"].add(event.value)
        if not isinstance(event, yaml.CollectionStartEvent):
            levels[-1]["children"] += 1
            levels[-1]["height"] = max(levels[-1]["height"], height)
        nodes += size
        if len(levels) - 1 + height > MAX_YAML_DEPTH:
            raise InputError(f"{where}: nested deeper than the limit of {MAX_YAML_DEPTH} levels")
        if nodes > MAX_YAML_NODES:
            raise InputError(
                f"{where}: holds more than the limit of {MAX_YAML_NODES:,} values, aliases included"
            )
