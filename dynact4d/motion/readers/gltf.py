"""glTF 2.0 files, as text (.gltf) or binary (.glb). Only nodes and animations are read."""

import base64
import json
import struct
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.motion.readers.companions import buffer_file
from dynact4d.motion.readers.keyframes import CHANNELS, Scene, Track

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}


def read_gltf(path: Path) -> Scene:
    """The file's nodes and animations. An animation without a name goes by its number, from 0."""
    document, embedded = _split(path.read_bytes())
    if not str(document["asset"]["version"]).startswith("2"):
        raise InputError(f"it is glTF {document['asset']['version']}, and only version 2 is read")

    @cache
    def buffer(index: int) -> bytes:
        uri = document["buffers"][index].get("uri")
        if uri is None:
            return embedded
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if not (beside := buffer_file(path, uri)).is_file():
            raise InputError(f"its data file {beside} is missing")
        return beside.read_bytes()

    def rows(place: dict[str, Any], component: int, count: int, width: int) -> Array:
        view = document["bufferViews"][place["bufferView"]]
        if view.get("extensions"):
            raise InputError(
                f"its animation is compressed with {', '.join(view['extensions'])}; export it plain"
            )
        dtype = np.dtype(_COMPONENTS[component])
        offset = view.get("byteOffset", 0) + place.get("byteOffset", 0)
        strides = view.get("byteStride") or width * dtype.itemsize, dtype.itemsize
        return np.ndarray((count, width), dtype, buffer(view["buffer"]), offset, strides)

    def accessor(index: int) -> Array:
        entry = document["accessors"][index]
        component, count, width = entry["componentType"], entry["count"], _WIDTHS[entry["type"]]
        values = (
            rows(entry, component, count, width).astype(float)
            if "bufferView" in entry
            else np.zeros((count, width))
        )
        if sparse := entry.get("sparse"):
            changed = rows(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)[:, 0]
            values[changed] = rows(sparse["values"], component, sparse["count"], width)
        return values / np.iinfo(_COMPONENTS[component]).max if entry.get("normalized") else values

    def tracks(animation: dict[str, Any]) -> list[Track]:
        found = []
        for channel in animation["channels"]:
            target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
            if "node" in target and target["path"] in CHANNELS:
                keys = accessor(sampler["input"])[:, 0], accessor(sampler["output"])
                found.append(
                    Track(target["node"], target["path"], *keys, sampler.get("interpolation", "LINEAR"))
                )
        return found

    nodes = document.get("nodes", [])
    parent_of = {child: index for index, node in enumerate(nodes) for child in node.get("children", [])}
    return Scene(
        names=[node.get("name") or f"node{index}" for index, node in enumerate(nodes)],
        parents=[parent_of.get(index, -1) for index in range(len(nodes))],
        rest=np.array([_rest(node) for node in nodes]),
        animations={
            animation.get("name") or str(index): tracks(animation)
            for index, animation in enumerate(document.get("animations", []))
        },
    )


def _split(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON document, and a .glb's binary chunk."""
    if data[:4] != b"glTF":
        return json.loads(data), b""
    version, size, json_size = struct.unpack_from("<III", data, 4)
    if version != 2:
        raise InputError(f"it is glTF {version}, and only version 2 is read")
    if len(data) < size:
        raise InputError(f"it is cut short: {len(data):,} of {size:,} bytes")
    return json.loads(data[20 : 20 + json_size]), data[28 + json_size :]


def _rest(node: dict[str, Any]) -> list[float]:
    """A node's translation, rotation and scale."""
    if "matrix" not in node:
        return [
            *node.get("translation", [0, 0, 0]),
            *node.get("rotation", [0, 0, 0, 1]),
            *node.get("scale", [1, 1, 1]),
        ]
    matrix = np.reshape(node["matrix"], (4, 4)).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix[:3, :3]))
    rotation = Rotation.from_matrix(matrix[:3, :3] / scale if scale.all() else np.eye(3))
    return [*matrix[:3, 3], *rotation.as_quat(), *scale]
