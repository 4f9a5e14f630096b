"""Works out a file's size, up axis and rest pose, so that its frames can be read as anatomy."""

import numpy as np
from scipy.spatial.transform import Rotation

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.motion.clip import (
    ANKLES,
    BALL,
    BALLS,
    CHEST,
    COLLARS,
    ELBOWS,
    HANDS,
    HEAD,
    HIPS,
    KNEES,
    LEG,
    NECK,
    PELVIS,
    SHOULDERS,
    SPINE1,
    SPINE2,
    WRISTS,
)
from dynact4d.motion.humanoid import find_humanoid
from dynact4d.motion.readers.capture import Capture, Transforms
from dynact4d.motion.rotations import (
    X,
    Z,
    about,
    dot,
    frame,
    from_rotvec,
    inverse,
    length,
    swing,
    tidy,
    turn,
    unit,
)
from dynact4d.motion.spec import ActionSpec

_SAMPLES = 400
_USUAL_TILT = 0.07  # radians
_AXES = dict(zip(("x", "y", "z", "-x", "-y", "-z"), np.concatenate([np.eye(3), -np.eye(3)]), strict=True))
_TRUNK = [PELVIS, SPINE1, SPINE2, CHEST, NECK, HEAD, *COLLARS]
# Each pair of limbs from top to end, with the sign of the turn about X that bends it.
_LIMBS = ((HIPS, KNEES, ANKLES, 1.0), (SHOULDERS, ELBOWS, WRISTS, -1.0))


class Calibration:
    """Reads a capture's frames as rotations from the neutral pose, and positions on legs of length `LEG`.

    A file turns each joint in axes of its own. The fixed turn from those axes to the neutral
    pose's is measured where the performer is known to stand: in the rest pose, if that is a standing
    one, or else on average over the clip. Limbs need no rest pose, since their bones and hinges show.

    Attributes:
        metres: The file's unit, were the performer's legs of length `LEG`.
        ball: (3,) the ball of the foot from the ankle, in the neutral pose.
    """

    def __init__(self, capture: Capture, action: ActionSpec) -> None:
        self._capture = capture
        spread = np.unique(np.linspace(0, capture.frames - 1, _SAMPLES).round().astype(int))
        world = capture.world(spread)
        few = slice(None, None, len(spread) // 40 + 1)
        human = find_humanoid(
            capture.names, capture.parents, (world[0][few], world[1][few]), action.joints or {}
        )
        # A missing ball or hand is stood in for by the joint above it.
        self._placed = [
            human.joints.get(name, human.joints[name.replace("foot", "ankle").replace("hand", "wrist")])
            if "foot" in name or "hand" in name
            else human.joints[name]
            for name in JOINT_NAMES
        ]
        self._turned = np.array(self._placed)
        self._turned[HIPS + SHOULDERS] = human.hinges

        points = world[1][:, self._placed]
        leg = float(
            np.median(
                length(points[:, HIPS] - points[:, KNEES]) + length(points[:, KNEES] - points[:, ANKLES])
            )
        )
        if not 0 < leg < np.inf:
            raise InputError("its legs have no length")
        self.metres = LEG / leg
        up = _AXES[action.up] if action.up else _up_axis(points * self.metres)
        self._world_from_file = frame(up, np.roll(up, -1)).T * np.array(
            [[-1 if human.mirrored else 1], [1], [1]]
        )

        played = self._select(world)
        if isinstance(action.rest, int) and action.rest > capture.frames:
            raise InputError(f"`rest` is frame {action.rest}, but it has {capture.frames} frames")
        rest = self._select(
            capture.world(np.array([action.rest - 1]) if isinstance(action.rest, int) else None)
        )
        standing = action.rest is not None or _stands(rest[1][0])
        if not standing and _on_all_fours(played[1]):
            raise InputError(
                "it stands on four legs throughout, so it is not a humanoid. If it is one, say with `rest` "
                "where it stands upright"
            )
        self._offsets = np.tile(np.eye(3), (len(JOINT_NAMES), 1, 1))
        self._fit(played, rest if standing else played, standing)
        if standing and action.rest is None and _splayed(rest[1][0]):
            self._level_trunk(played)
            self._straighten_wrists(played)
        self.ball = self._level_feet(played)

    def poses(self, frames: Array) -> Transforms:
        """Rotations (N, 24, 3, 3) away from the neutral pose, and joints (N, 24, 3) in metres with Z up."""
        own, points = self._select(self._capture.world(frames))
        return self._anatomy(own, points), points

    def _select(self, world: Transforms) -> Transforms:
        linear, positions = world[0][:, self._turned], world[1][:, self._placed]
        return tidy(self._world_from_file @ linear), positions @ self._world_from_file.T * self.metres

    def _anatomy(self, own: Array, points: Array) -> Array:
        rotations = own @ self._offsets
        for top, middle, end, sign in _LIMBS:
            rotations[:, top], rotations[:, middle] = _limb(
                points, top, middle, end, sign, rotations[:, top][..., 0]
            )
        rotations[:, BALLS + HANDS] = rotations[:, ANKLES + WRISTS]
        return rotations

    def _fit(self, played: Transforms, reference: Transforms, standing: bool) -> None:
        """Set the offsets that make `reference`, on average, a standing pose."""
        own, points = reference
        up = unit(_middle(points, SHOULDERS) - _middle(points, ANKLES if standing else HIPS))
        if standing and np.abs(up).max() > 0.95:
            up = np.round(up)
        torso = frame(up, points[:, HIPS[0]] - points[:, HIPS[1]])[:, None]
        neutral = np.repeat(torso, len(JOINT_NAMES), axis=1)
        for top, middle, end, sign in _LIMBS:
            # A limb that never bends is taken to have swung, with no twist, from hanging down.
            swung = swing(-torso[..., 2], unit(points[:, middle] - points[:, top]))
            guess = turn(from_rotvec(swung), torso[..., 0])
            guess = turn(inverse(own[:, top]), guess).mean(axis=0)
            bends = _bends(played[1], top, middle, end) * sign
            hinge = unit(0.01 * guess + turn(inverse(played[0][:, top]), bends).mean(axis=0))
            self._offsets[top, :, 0] = hinge
            neutral[:, end] = _limb(
                points, top, middle, end, sign, turn(own[:, top], guess if standing else hinge)
            )[1]
        joints = _TRUNK + ANKLES + WRISTS
        offsets = _nearest_rotation((inverse(own[:, joints]) @ neutral[:, joints]).mean(axis=0))
        bones = turn(
            inverse(own[:, KNEES + ELBOWS]), unit(points[:, ANKLES + WRISTS] - points[:, KNEES + ELBOWS])
        )
        if not standing and np.abs(bones.mean(axis=0)).max(axis=1).min() > 0.999:
            # Axes that lie along the limbs lie along the rest of the body too, which beats any average.
            squared = Rotation.create_group("O").as_matrix()
            nearest = squared[np.einsum("jab,kab->jk", offsets, squared).argmax(axis=1)]
            sloping = np.isin(joints, ANKLES + COLLARS)[:, None, None]
            offsets = np.where(sloping, offsets, nearest)
        self._offsets[joints] = offsets

    def _level_trunk(self, played: Transforms) -> None:
        """Take out the forward tilt that the pelvis, spine and head keep when the performer stands."""
        own, points = played
        legs = (_middle(points, HIPS) - _middle(points, ANKLES)) / LEG
        upright = (legs[:, 2] > 0.9) & (unit(_middle(points, SHOULDERS) - _middle(points, HIPS))[:, 2] > 0.95)
        if upright.any():
            joints = [PELVIS, SPINE1, SPINE2, CHEST, HEAD]
            tilts = np.median(np.arcsin((own[upright][:, joints] @ self._offsets[joints])[..., 2, 1]), axis=0)
            self._offsets[joints] = self._offsets[joints] @ about(0, -np.maximum(tilts - _USUAL_TILT, 0))

    def _straighten_wrists(self, played: Transforms) -> None:
        """Take out the bend that the wrists keep throughout."""
        rotations = self._anatomy(*played)
        forearms = turn(inverse(rotations[:, WRISTS]), rotations[:, ELBOWS][..., 2])
        self._offsets[WRISTS] = self._offsets[WRISTS] @ from_rotvec(
            swing(Z, unit(np.median(forearms, axis=0)))
        )

    def _level_feet(self, played: Transforms) -> Array:
        """Tilt the feet's offsets so that they lie flat when the ankle is lowest. Returns `ball`."""
        own, points = played
        rotations, reach = self._anatomy(own, points), []
        floor = np.quantile(points[:, ANKLES, 2].min(axis=1), 0.2)
        for knee, ankle, ball in zip(KNEES, ANKLES, BALLS, strict=True):
            ups = rotations[:, ankle, 2]
            flat = (
                (points[:, ankle, 2] < floor + 0.015) & (rotations[:, knee, 2, 2] > 0.8) & (ups[:, 2] > 0.8)
            )
            if flat.any():
                self._offsets[ankle] = self._offsets[ankle] @ from_rotvec(
                    swing(Z, unit(np.median(ups[flat], axis=0)))
                )
            x, y, _ = turn(
                inverse(own[:, ankle] @ self._offsets[ankle]), points[:, ball] - points[:, ankle]
            ).mean(axis=0)
            if y < -0.06:
                self._offsets[ankle] = self._offsets[ankle] @ about(2, np.arctan2(x, -y))
                reach.append(min(np.hypot(x, y), 0.19))
        return np.array([0, -np.mean(reach), BALL[2]]) if reach else BALL


def _middle(points: Array, pair: list[int]) -> Array:
    return points[..., pair, :].mean(axis=-2)


def _bends(points: Array, top: list[int], middle: list[int], end: list[int]) -> Array:
    """Each limb's axis of bending (N, 2, 3), scaled by the square of the angle's sine, for trust."""
    axes = np.cross(unit(points[:, middle] - points[:, top]), unit(points[:, end] - points[:, middle]))
    return axes * length(axes)[..., None]


def _limb(
    points: Array, top: list[int], middle: list[int], end: list[int], sign: float, hinges: Array
) -> Transforms:
    """Rotations of a pair of limbs' upper and lower bones. `hinges` (N, 2, 3) serve where straight."""
    bends = _bends(points, top, middle, end) * sign
    hinges = hinges + 4 * bends * np.clip(dot(unit(bends), hinges), 0, None)[..., None]
    return frame(points[:, top] - points[:, middle], hinges), frame(
        points[:, middle] - points[:, end], hinges
    )


def _nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def _up_axis(points: Array) -> Array:
    """The axis that the body mostly stands along, with its lowest point near zero. Y is the usual one."""
    upright = (_middle(points, SHOULDERS) - _middle(points, ANKLES)).mean(axis=0) / (1.6 * LEG)

    def score(name: str) -> float:
        gap = np.median(np.abs((points @ _AXES[name]).min(axis=1)))
        return max(upright @ _AXES[name], 0) + 0.8 * np.exp(-((gap / 0.2) ** 2)) + 0.3 * (name == "y")

    # The side of a body that stands still on the origin is also near zero, but nothing stands along it.
    best = max(_AXES, key=lambda name: upright @ _AXES[name])
    return _AXES[max({best: 0, "y": 0, "z": 0}, key=score)]


def _stands(points: Array) -> bool:
    """Whether a pose (24, 3) is upright and symmetric, along any axis."""
    hips = _middle(points, HIPS)
    legs, trunk = (hips - _middle(points, ANKLES)) / LEG, unit(_middle(points, SHOULDERS) - hips)
    local = (points - hips) @ frame(trunk, points[HIPS[0]] - points[HIPS[1]])
    lefts, rights = (local[[pair[side] for pair in (KNEES, ANKLES, ELBOWS, WRISTS)]] for side in (0, 1))
    return bool(legs @ trunk > 0.85 and length(lefts - 2 * np.outer(lefts @ X, X) - rights).max() < 0.2)


def _splayed(points: Array) -> bool:
    """Whether a rest pose (24, 3) has Acclaim's wide legs: a template, tilted as the markers sat."""
    return bool(
        length(points[ANKLES[0]] - points[ANKLES[1]]) - length(points[HIPS[0]] - points[HIPS[1]]) > 0.55 * LEG
    )


def _on_all_fours(points: Array) -> bool:
    """Whether, in all the poses (N, 24, 3), the trunk is level and the legs and arms hang from it alike."""
    trunk = unit(_middle(points, SHOULDERS) - _middle(points, HIPS))
    legs = unit(_middle(points, ANKLES) - _middle(points, HIPS))
    arms = unit(_middle(points, WRISTS) - _middle(points, SHOULDERS))
    return bool(np.abs(trunk[:, 2]).max() < 0.6 and max(legs[:, 2].mean(), arms[:, 2].mean()) < -0.5)
