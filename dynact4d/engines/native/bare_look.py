"""A look for a surface that comes without one."""

import numpy as np

from dynact4d.engines.native.colour import srgb_from_linear
from dynact4d.engines.native.noise import noise
from dynact4d.engines.native.scenery import box_mapped
from dynact4d.geometry.appearance import Look, Material
from dynact4d.geometry.mesh import Mesh


def bare_look(first: Mesh) -> Look:
    """Coloured mottling at many scales, which a method can track, fixed to the surface as it first stands."""
    rng = np.random.default_rng(0)
    brightness, warmth, greenness = (noise(rng, 512, 5, highest)[..., None] for highest in (90, 20, 20))
    pattern = 0.27 * np.exp(0.5 * brightness + 0.3 * warmth * (1, 0, -1) + 0.12 * greenness * (-1, 1, -1))
    corners = first.vertices[first.faces]
    span = max(0.6 * float(np.ptp(corners.reshape(-1, 3), axis=0).max()), 1e-6)
    material = Material("mottled", "matte", srgb_from_linear(pattern))
    return Look((box_mapped(corners) / span).astype(np.float32), np.zeros(len(corners), int), (material,))
