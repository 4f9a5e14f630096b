"""What goes into the network and what comes out.

B is clips, T frames, S the input's side and G the dense outputs' side. Image positions are shares of the
input's side, so that (0, 0) is its top-left corner and (1, 1) its bottom-right. Lengths are in metres,
in each frame's own camera axes.
"""

from typing import NamedTuple

from torch import Tensor

PROMPT_POINTS = 5
NO_PROMPT, FOREGROUND, BACKGROUND, TOP_LEFT, BOTTOM_RIGHT = range(5)
MOTION_CHANNELS = 6


class Inputs(NamedTuple):
    """A batch of clips.

    Attributes:
        images: (B, T, 3, S, S) RGB in [0, 1].
        camera: (B, T, 13), as in `hflow.model.camera`: the true camera, or else an assumed one.
        camera_known: (B,) bool, whether `camera` is to be used.
        prompts: (B, T, 7, 3): x, y and kind of five points, then of a box's two corners.
        motion: (B, T, 6, G, G), for ``crop`` heads: optical flow to the next frame and from the previous one,
            then the forward-backward disagreement of each, all in shares of the side.
    """

    images: Tensor
    camera: Tensor
    camera_known: Tensor
    prompts: Tensor
    motion: Tensor | None = None


class Outputs(NamedTuple):
    """The network's estimates, in float32.

    Attributes:
        depth: (B, T, G, G).
        flow: (B, T, G, G, 3), to the next frame.
        mask_logits: (B, T, G, G).
        joints: (B, T, 24, 3).
        camera: (B, T, 13), the head's own estimate, with the first frame as the world.
        heatmaps: (B, T, 24, h, h) log-probabilities of where each joint is seen, from ``crop`` heads.
        image_motion: (B, T, G, G, 2), the flow's projection, from ``crop`` heads.
    """

    depth: Tensor
    flow: Tensor
    mask_logits: Tensor
    joints: Tensor
    camera: Tensor
    heatmaps: Tensor | None = None
    image_motion: Tensor | None = None
