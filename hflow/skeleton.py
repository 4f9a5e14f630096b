"""SMPL's 24 joints, as the network and the losses use them."""

JOINTS = 24
PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21)
MIRRORED = (0, 2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12, 14, 13, 15, 17, 16, 19, 18, 21, 20, 23, 22)
PELVIS, LEFT_HIP, RIGHT_HIP, SPINE = 0, 1, 2, 3
END_EFFECTORS = (7, 8, 10, 11, 22, 23)  # ankles, feet and hands

# De Leva (1996), J. Biomech. 29(9), Table 4, women and men averaged: a segment's first and second joint, its
# % of body mass, and where its centre lies between the two. SMPL has no vertex, heel or navel, so the head
# sits on its joint, and the trunk's three parts end at the nearest joints of the spine.
_AXIAL_SEGMENTS = ((15, 15, 6.81, 0.5), (12, 9, 15.705, 0.2538), (9, 3, 15.49, 0.4507), (3, 0, 11.82, 0.5518))
_LEFT_SEGMENTS = (
    (16, 18, 2.63, 0.5763),
    (18, 20, 1.5, 0.4567),
    (20, 22, 0.585, 0.7687),
    (1, 4, 14.47, 0.3854),
    (4, 7, 4.57, 0.4438),
    (7, 10, 1.33, 0.4215),
)


def joint_masses() -> list[float]:
    """Each joint's share of the body's mass. A segment is split so that its centre of mass stays put."""
    right = [(MIRRORED[first], MIRRORED[second], *rest) for first, second, *rest in _LEFT_SEGMENTS]
    masses = [0.0] * JOINTS
    for first, second, mass, centre in (*_AXIAL_SEGMENTS, *_LEFT_SEGMENTS, *right):
        masses[int(first)] += mass * (1 - centre)
        masses[int(second)] += mass * centre
    return [mass / sum(masses) for mass in masses]
