"""Copies an FBX file's nodes and animations to a JSON file. Run as a script: `fbx_child.py FBX JSON`.

The `ufbx` binding can crash, both on a damaged file and when one of its wrappers is freed. So it runs in a
process of its own, which keeps every wrapper and leaves without cleaning up.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

REFUSED = 3  # the exit status when ufbx rejects the file, whose reason is then on standard error

_wrappers: list[Any] = []


def _keep(wrapper: Any) -> Any:
    _wrappers.append(wrapper)
    return wrapper


def _items(sequence: Any) -> list[Any]:
    return _keep([_keep(sequence)[index] for index in range(len(sequence))])


def _tracks(baked: Any) -> list[Any]:
    tracks = []
    for node in _items(baked.nodes):
        for channel in ("translation", "rotation", "scale"):
            if keys := _items(getattr(node, f"{channel}_keys")):
                tracks.append([node.typed_id, channel, [k.time for k in keys], [list(k.value) for k in keys]])
    return tracks


def _copy(source: Path) -> dict[str, Any]:
    import ufbx

    scene = _keep(
        ufbx.load_memory(
            _keep(source.read_bytes()),
            target_axes=ufbx.axes_right_handed_y_up,
            inherit_mode_handling=ufbx.InheritModeHandling.HELPER_NODES,
            ignore_geometry=True,
            ignore_embedded=True,
        )
    )
    nodes = _items(scene.nodes)
    transforms = [_keep(node.local_transform) for node in nodes]
    return {
        "names": [node.name for node in nodes],
        "parents": [-1 if (parent := _keep(node.parent)) is None else parent.typed_id for node in nodes],
        "rest": [[*local.translation, *local.rotation, *local.scale] for local in transforms],
        "fps": _keep(scene.settings).frames_per_second,
        "animations": {
            stack.name: _tracks(_keep(ufbx.bake_anim(scene, _keep(stack.anim))))
            for stack in _items(scene.anim_stacks)
        },
    }


if __name__ == "__main__":
    try:
        Path(sys.argv[2]).write_text(json.dumps(_copy(Path(sys.argv[1]))), encoding="utf-8")
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(REFUSED)
    os._exit(0)
