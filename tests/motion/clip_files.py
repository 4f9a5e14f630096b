"""One small dance, written out as the different tools would write it."""

import base64
import json
import struct
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

# Name, parent and offset of a T-pose, in centimetres: Y up, facing +Z, so that the left is +X.
_TRUNK = [
    ("Hips", None, (0, 0, 0)),
    ("Spine", "Hips", (0, 12, 0)),
    ("Chest", "Spine", (0, 20, 0)),
    ("Neck", "Chest", (0, 22, 0)),
    ("Head", "Neck", (0, 9, 0)),
    ("HeadTop", "Head", (0, 17, 0)),
]
_SIDE = [
    ("Collar", "Chest", (4, 16, 0)),
    ("UpperArm", "Collar", (14, 0, 0)),
    ("ForeArm", "UpperArm", (28, 0, 0)),
    ("Hand", "ForeArm", (25, 0, 0)),
    ("Finger", "Hand", (9, 0, 0)),
    ("Thigh", "Hips", (9, -4, 0)),
    ("Shin", "Thigh", (0, -42, 0)),
    ("Foot", "Shin", (0, -42, 0)),
    ("Toe", "Foot", (0, -7, 13)),
]


@dataclass(frozen=True)
class Animation:
    """World rotations (T, J, 3, 3) and positions (T, J, 3), and the same at rest, as a frame of their own."""

    names: list
    parents: list
    rotations: np.ndarray
    positions: np.ndarray
    rest_rotations: np.ndarray
    rest_positions: np.ndarray
    fps: float

    def local(self, rest=False):
        rotations = self.rest_rotations[None] if rest else self.rotations
        positions = self.rest_positions[None] if rest else self.positions
        turns, offsets = rotations.copy(), positions.copy()
        back = rotations[:, self.parents[1:]].swapaxes(-1, -2)
        turns[:, 1:] = back @ rotations[:, 1:]
        offsets[:, 1:] = np.einsum("tjab,tjb->tja", back, positions[:, 1:] - positions[:, self.parents[1:]])
        return turns, offsets

    def moved(self, matrix, scale=1.0):
        """The same in other axes and units. `matrix` may be a reflection."""
        matrix = np.array(matrix, float)
        return replace(
            self,
            rotations=matrix @ self.rotations @ matrix.T,
            positions=self.positions @ matrix.T * scale,
            rest_rotations=matrix @ self.rest_rotations @ matrix.T,
            rest_positions=self.rest_positions @ matrix.T * scale,
        )

    def with_joint_axes(self, axes):
        """The same with each joint's own axes turned by `axes` (J, 3, 3)."""
        return replace(self, rotations=self.rotations @ axes, rest_rotations=self.rest_rotations @ axes)

    def with_twist_joints(self):
        """The same with a joint halfway along each bone of the limbs."""
        split = [j for j, name in enumerate(self.names) if name.endswith(("ForeArm", "Hand", "Shin", "Foot"))]
        rows = [
            (j, half) for j in range(len(self.names)) for half in ([True, False] if j in split else [False])
        ]
        above = [self.parents[j] if half else j for j, half in rows]
        own = [j for j, _ in rows]
        return Animation(
            [f"{self.names[self.parents[j]]}Twist" if half else self.names[j] for j, half in rows],
            [
                -1
                if j == 0
                else rows.index((j, True) if j in split and not half else (self.parents[j], False))
                for j, half in rows
            ],
            self.rotations[:, above],
            (self.positions[:, above] + self.positions[:, own]) / 2,
            self.rest_rotations[above],
            (self.rest_positions[above] + self.rest_positions[own]) / 2,
            self.fps,
        )


def animate(turns, root, fps):
    """The skeleton posed by `turns`, {name: (axes, degrees (T, n))}, with its hips at `root` (T, 3)."""
    sided = [name for name, _, _ in _SIDE]
    rows = _TRUNK + [
        (side + name, side + parent if parent in sided else parent, (sign * x, y, z))
        for side, sign in (("Left", 1), ("Right", -1))
        for name, parent, (x, y, z) in _SIDE
    ]
    names = [name for name, _, _ in rows]
    parents = [-1] + [names.index(parent) for _, parent, _ in rows[1:]]
    rotations = np.tile(np.eye(3), (len(root), len(rows), 1, 1))
    positions, rest = np.repeat(root[:, None], len(rows), axis=1), np.zeros((len(rows), 3))
    for joint, (name, _, offset) in enumerate(rows):
        if name in turns:
            axes, degrees = turns[name]
            rotations[:, joint] = Rotation.from_euler(
                axes, np.column_stack(degrees), degrees=True
            ).as_matrix()
        if joint:
            parent = parents[joint]
            rest[joint] = rest[parent] + offset
            positions[:, joint] = positions[:, parent] + rotations[:, parent] @ np.array(offset, float)
            rotations[:, joint] = rotations[:, parent] @ rotations[:, joint]
    return Animation(names, parents, rotations, positions, np.tile(np.eye(3), (len(rows), 1, 1)), rest, fps)


def salute(fps=60.0):
    """Two seconds: from standing, the left arm and the right knee rise, are highest at 1 s, and come down."""
    wave = np.sin(np.arange(round(2 * fps) + 1) / fps * np.pi / 2) ** 4
    one = np.ones_like(wave)
    turns = {
        "Spine": ("Y", [15 * wave]),
        "LeftUpperArm": ("ZX", [-75 + 125 * wave, -40 * wave]),
        "LeftForeArm": ("Y", [-15 - 45 * wave]),
        "RightUpperArm": ("Z", [72 * one]),
        "RightForeArm": ("Y", [20 * one]),
        "LeftThigh": ("X", [-8 * one]),
        "LeftShin": ("X", [16 * one]),
        "LeftFoot": ("X", [-8 * one]),
        "RightThigh": ("X", [-8 - 62 * wave]),
        "RightShin": ("X", [16 + 70 * wave]),
        "RightFoot": ("X", [-8 * one]),
    }
    return animate(turns, np.outer(one, [30.0, 94.2, -20.0]), fps)


def _words(values):
    return " ".join(f"{value:.6f}" for value in np.ravel(values))


def _euler(rotations, order):
    return Rotation.from_matrix(rotations).as_euler(order, degrees=True, suppress_warnings=True)


def write_bvh(path, animation, order="ZXY", positions_everywhere=False):
    """BVH has no rest rotations, so with turned joint axes its rest pose is a tangle, as in real files."""
    turns, offsets = animation.local()
    bones = animation.local(rest=True)[1] if positions_everywhere else offsets
    lines, columns = ["HIERARCHY"], []

    def joint(index):
        moves = index == 0 or positions_everywhere
        channels = [f"{axis}position" for axis in "XYZ" * moves] + [f"{axis}rotation" for axis in order]
        lines.extend([f"{'JOINT' if index else 'ROOT'} {animation.names[index]}", "{"])
        lines.append(f"OFFSET {_words(bones[0, index] * (index > 0))}")
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        columns.extend([offsets[:, index]] * moves + [_euler(turns[:, index], order)])
        for child in np.flatnonzero(np.equal(animation.parents, index)):
            joint(child)
        lines.append("}")

    joint(0)
    lines += ["MOTION", f"Frames: {len(turns)}", f"Frame Time: {1 / animation.fps:.6f}"]
    path.write_text("\n".join(lines + [_words(row) for row in np.hstack(columns)]) + "\n", encoding="utf-8")
    return path


def write_amc(path, animation, skeleton):
    """Each joint becomes a bone with no length that turns, after a fixed one that leads to it."""
    turns, offsets = animation.local()
    names = ["root", *animation.names[1:]]
    axes = Rotation.random(len(names), rng=1)
    bones, tree, rows = [], [], [("root", np.hstack([offsets[:, 0], _euler(turns[:, 0], "xyz")]))]
    for j, name in list(enumerate(names))[1:]:
        size = np.linalg.norm(offsets[0, j])
        bones += ["begin", f"name to{j}", f"direction {_words(offsets[0, j] / size)}", f"length {size}"]
        bones += ["axis 0 0 0 XYZ", "end", "begin", f"name {name}", "direction 1 0 0", "length 0"]
        bones += [f"axis {_words(axes[j].as_euler('xyz', degrees=True))} XYZ", "dof rx ry rz", "end"]
        tree += [f"{names[animation.parents[j]]} to{j}", f"to{j} {name}"]
        rows.append((name, _euler(axes[j].as_matrix().T @ turns[:, j] @ axes[j].as_matrix(), "xyz")))
    head = [":units", "angle deg", ":root", "order TX TY TZ RX RY RZ", "axis XYZ", "orientation 0 0 0"]
    skeleton.write_text("\n".join([*head, ":bonedata", *bones, ":hierarchy", "begin", *tree, "end"]))
    frames = [[str(t + 1)] + [f"{name} {_words(v[t])}" for name, v in rows] for t in range(len(turns))]
    path.write_text("\n".join([":FULLY-SPECIFIED", ":DEGREES", *(line for f in frames for line in f)]) + "\n")
    return path


def write_gltf(path, animation, data="embedded", one_per_node=False, interpolation="LINEAR", packed=False):
    """In metres under a scaled armature, with a still animation before the real one unless `one_per_node`.

    If `packed`, rotations are 16-bit integers, and every accessor is sparse.
    """
    turns, offsets = animation.local()
    rest_turns, rest_offsets = animation.local(rest=True)
    blob, views, accessors = bytearray(), [], []

    def view(values):
        views.append({"buffer": 0, "byteOffset": len(blob), "byteLength": values.nbytes})
        blob.extend(values.tobytes())
        return {"bufferView": len(views) - 1}

    def accessor(values):
        values = np.asarray(values, "<f4").reshape(len(values), -1)
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[values.shape[1]]
        entry = {"componentType": 5126, "count": len(values), "type": kind}
        if packed and kind == "VEC4":
            values = np.round(values * 32767).astype("<i2")
            entry |= {"componentType": 5122, "normalized": True}
        if packed and len(rows := np.flatnonzero(values.any(axis=1)).astype("<u4")):
            indices = view(rows) | {"componentType": 5125}
            entry["sparse"] = {"count": len(rows), "indices": indices, "values": view(values[rows])}
        accessors.append(entry if packed else entry | view(values))
        return len(accessors) - 1

    def clip(name, tracks):
        samplers = []
        for _, _, values in tracks:
            times = accessor(np.arange(len(values)) / animation.fps + 0.5)
            if interpolation == "CUBICSPLINE":
                slopes = np.gradient(values, axis=0) * animation.fps
                values = np.stack([slopes, values, slopes], axis=1).reshape(-1, values.shape[1])
            samplers.append({"input": times, "output": accessor(values), "interpolation": interpolation})
        channels = [{"sampler": i, "target": {"node": j, "path": p}} for i, (j, p, _) in enumerate(tracks)]
        return {"name": name, "samplers": samplers, "channels": channels}

    count = len(animation.names)
    tracks = [
        (j, "rotation", Rotation.from_matrix(turns[:, j]).as_quat(canonical=True)) for j in range(count)
    ]
    tracks += [
        (j, "translation", offsets[:, j])
        for j in range(count)
        if j == 0 or np.ptp(offsets[:, j], axis=0).max() > 1e-6
    ]
    if one_per_node:
        clips = [clip("", [track]) for track in tracks]
    else:
        clips = [clip("still", [(j, p, values[[0, 0]]) for j, p, values in tracks]), clip("salute", tracks)]
    nodes = [
        {
            "name": animation.names[j],
            "translation": rest_offsets[0, j].tolist(),
            "rotation": Rotation.from_matrix(rest_turns[0, j]).as_quat().tolist(),
            "children": np.flatnonzero(np.equal(animation.parents, j)).tolist(),
        }
        for j in range(count)
    ] + [{"name": "Armature", "matrix": np.diag([0.01, 0.01, 0.01, 1]).ravel().tolist(), "children": [0]}]
    buffer = {"byteLength": len(blob)}
    if data == "beside":
        (path.parent / "my data.bin").write_bytes(blob)
        buffer["uri"] = "my%20data.bin"
    elif path.suffix == ".gltf":
        buffer["uri"] = "data:application/gltf-buffer;base64," + base64.b64encode(blob).decode()
    document = {"asset": {"version": "2.0"}, "nodes": nodes, "animations": clips, "buffers": [buffer]}
    text = json.dumps(document | {"bufferViews": views, "accessors": accessors}).encode()
    if path.suffix != ".gltf":
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN\0") + blob
        )
        text = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
    path.write_bytes(text)
    return path


def write_fbx(path, animation):
    """FBX 7.4 as text, at 60 frames a second."""
    turns, offsets = animation.local()
    ticks = [round(t * 46186158000 / animation.fps) for t in range(len(turns))]
    objects = [
        'AnimationStack: 1, "AnimStack::salute", "" {\n}',
        'AnimationLayer: 2, "AnimLayer::base", "" {\n}',
    ]
    links = ['C: "OO",2,1']

    def array(name, values):
        return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"

    for j, name in enumerate(animation.names):
        node = 100 * (j + 1)
        offset = ",".join(map(str, offsets[0, j]))
        place = f'Properties70: {{\nP: "Lcl Translation", "Lcl Translation", "", "A",{offset}\n}}'
        objects.append(f'Model: {node}, "Model::rig:{name}", "LimbNode" {{\n{place}\n}}')
        objects.append(f'AnimationCurveNode: {node + 1}, "AnimCurveNode::R", "" {{\n}}')
        links += [f'C: "OO",{node},{100 * (animation.parents[j] + 1)}', f'C: "OO",{node + 1},2']
        links.append(f'C: "OP",{node + 1},{node}, "Lcl Rotation"')
        for axis, values in enumerate(np.unwrap(_euler(turns[:, j], "xyz"), period=360, axis=0).T):
            keys = (
                array("KeyTime", ticks) + array("KeyValueFloat", values.round(5)) + array("KeyAttrFlags", [4])
            )
            keys += array("KeyAttrDataFloat", [0] * 4) + array("KeyAttrRefCount", [len(ticks)])
            objects.append(f'AnimationCurve: {node + 2 + axis}, "AnimCurve::", "" {{\n{keys}}}')
            links.append(f'C: "OP",{node + 2 + axis},{node + 1}, "d|{"XYZ"[axis]}"')
    sections = {
        "FBXHeaderExtension": ["FBXVersion: 7400"],
        "GlobalSettings": ['Properties70: {\nP: "TimeMode", "enum", "", "",3\n}'],
        "Objects": objects,
        "Connections": links,
    }
    body = "".join(f"{name}: {{\n" + "\n".join(lines) + "\n}\n" for name, lines in sections.items())
    path.write_text("; FBX 7.4.0 project file\n" + body)
    return path
