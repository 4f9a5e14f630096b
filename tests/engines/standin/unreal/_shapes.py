"""A stick figure in Unreal's world: centimetres, facing +Y, with its left at +X."""

import numpy as np

# Each bone's parent, rest position, and the radius of the tube that leads to it.
_MIDDLE = {
    "pelvis": (None, (0, 0, 95), 0),
    "spine_02": ("pelvis", (0, 0, 108), 13),
    "spine_03": ("spine_02", (0, 0, 120), 12.5),
    "spine_04": ("spine_03", (0, 0, 133), 13),
    "neck_01": ("spine_04", (0, 0, 150), 11),
    "head": ("neck_01", (0, 1, 160), 5),
}
_LEFT = {
    "thigh_l": ("pelvis", (10, 0, 90), 6),
    "calf_l": ("thigh_l", (13, 2, 50), 7.5),
    "foot_l": ("calf_l", (15, 0, 9), 5.5),
    "ball_l": ("foot_l", (16, 15, 5), 4),
    "clavicle_l": ("spine_04", (3, 0, 145), 3),
    "upperarm_l": ("clavicle_l", (20, 0, 144), 4),
    "lowerarm_l": ("upperarm_l", (40, 0, 124), 5),
    "hand_l": ("lowerarm_l", (57, 8, 107), 4),
    "middle_01_l": ("hand_l", (64, 11, 101), 3),
}
SKELETON = _MIDDLE | _LEFT
for _name, (_parent, (_x, _y, _z), _radius) in _LEFT.items():
    SKELETON[_name[:-1] + "r"] = (_parent[:-1] + "r" if _parent in _LEFT else _parent, (-_x, _y, _z), _radius)


def pose(phase, swing, travel):
    """Each bone's position. `phase` runs from 0 to 1 over a clip."""
    sway = swing * np.sin(2 * np.pi * phase)
    return {
        name: np.array([x + sway * z / 300, y + travel * phase + sway * (0.5 + x / 30), z])
        for name, (_, (x, y, z), _) in SKELETON.items()
    }


def tube(start, end, radius, end_radius=None, sides=7):
    """A closed tube whose front faces run clockwise, as Unreal's do."""
    axis = (end - start) / np.linalg.norm(end - start)
    across = np.cross(axis, [0.3, 0.9, -0.4] if abs(axis[1]) < 0.8 else [1, 0, 0])
    across /= np.linalg.norm(across)
    angles = np.arange(sides)[:, None] * 2 * np.pi / sides
    ring = np.cos(angles) * across + np.sin(angles) * np.cross(axis, across)
    vertices = np.vstack(
        [start + radius * ring, end + (end_radius or radius) * ring, start - axis, end + axis]
    )
    a, b = np.arange(sides), (np.arange(sides) + 1) % sides
    low, high = np.full(sides, 2 * sides), np.full(sides, 2 * sides + 1)
    corners = [(a, a + sides, b), (b, a + sides, b + sides), (a, b, low), (b + sides, a + sides, high)]
    return vertices, np.vstack([np.stack(triangle, axis=1) for triangle in corners])


def join(meshes):
    offsets = np.cumsum([0] + [len(vertices) for vertices, _ in meshes])
    return np.vstack([v for v, _ in meshes]), np.vstack([f + n for (_, f), n in zip(meshes, offsets)])


def shape(kind, joints, sway=0.0, sides=7):
    """The meshes of a kind of asset, one for each material slot. `sway` is what cloth adds to skinning."""
    head, pelvis = joints["head"], joints["pelvis"]
    if kind == "body":
        limbs = [(joints[parent], joints[name], r) for name, (parent, _, r) in SKELETON.items() if parent]
        return [join([tube(*limb, sides=sides) for limb in limbs])]
    if kind == "face":
        return [tube(head, np.add(head, (0, 0, 20)), radius, sides=sides) for radius in (9, 10)]
    if kind == "hair":
        return [tube(np.add(head, (0, -4, 8)), np.add(head, (0, -4, 24)), 9.5)]
    if kind == "shirt":
        return [tube(np.add(pelvis, (0, 0, 6)), joints["neck_01"] - (0, 0, 3), 15.5)]
    return [tube(np.add(pelvis, (0, 0, 3)), np.add(pelvis, (sway, sway / 2, -48)), 19, 30, sides=9)]
