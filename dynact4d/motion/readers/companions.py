"""The files that a clip draws on without the manifest naming them."""

import json
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

_HEADER = b"#!OML:ASF"


def find_skeleton(amc: Path) -> Path | None:
    """The .asf beside an .amc: its own, its subject's (05 for 05_02), its header's, or the only one."""
    beside = {file.stem.lower(): file for file in amc.parent.iterdir() if file.suffix.lower() == ".asf"}
    with amc.open("rb") as file:
        named = PureWindowsPath(file.readline(1024).partition(_HEADER)[2].decode(errors="replace").strip())
    stems = [amc.stem, amc.stem.partition("_")[0], named.stem, *(beside if len(beside) == 1 else [])]
    return next((beside[stem.lower()] for stem in stems if stem.lower() in beside), None)


def buffer_file(gltf: Path, uri: str) -> Path:
    """The file that a buffer's URI names."""
    return gltf.parent / unquote(uri)


def find_buffers(gltf: Path) -> list[Path]:
    """A .gltf's data files that exist. A damaged file has none: reading it says what is wrong."""
    try:
        uris = [buffer["uri"] for buffer in json.loads(gltf.read_bytes())["buffers"]]
        files = [buffer_file(gltf, uri) for uri in uris if not uri.startswith("data:")]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
    return [file for file in files if file.is_file()]
