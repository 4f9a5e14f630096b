"""A standing skeleton, tiny recipes and synthetic videos, shared by H-Flow's tests."""

import av
import numpy as np
import torch
from click.testing import CliRunner

from hflow.cli import main
from hflow.model.camera import STILL

# Metres, in camera axes (y down), with the soles at y = 0.
STANDING = torch.tensor(
    [
        [0, -0.95, 0], [0.1, -0.9, 0], [-0.1, -0.9, 0], [0, -1.05, 0], [0.1, -0.5, 0], [-0.1, -0.5, 0],
        [0, -1.2, 0], [0.1, -0.08, 0], [-0.1, -0.08, 0], [0, -1.3, 0], [0.1, 0, -0.1], [-0.1, 0, -0.1],
        [0, -1.5, 0], [0.08, -1.4, 0], [-0.08, -1.4, 0], [0, -1.6, 0], [0.2, -1.4, 0], [-0.2, -1.4, 0],
        [0.5, -1.4, 0], [-0.5, -1.4, 0], [0.75, -1.4, 0], [-0.75, -1.4, 0], [0.85, -1.4, 0], [-0.85, -1.4, 0],
    ]
)  # fmt: skip
CAMERA = torch.tensor([*STILL, 1.0, 1.0, 0.5, 0.5])

_TINY = "model.backbone_weights= model.size=32 model.width=16 model.attention_heads=2 model.trunk_layers=1"
_SHORT = "model.projector_layers=1 train.steps=3 train.warmup=1 train.clips=1 train.bf16=false"
TINY_PLUS = f"{_TINY} {_SHORT} model.motion_size=32 train.frames=2 train.strides=1 train.optimiser=adamw"
TINY_PAPER = f"{_TINY} {_SHORT} model.fusion_width=8 train.frames=8 train.strides=1,2"


def settings(text):
    return [word for setting in text.split() for word in ("--set", setting)]


def hflow(*args, code=0):
    """Run `hflow ARGS` in this process, check its exit code, and return what it printed."""
    result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def tiny_dino(folder, version=3):
    """Save a random DINO of that version, with patches of 16 or 14."""
    import transformers

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    if version == 3:
        config = transformers.DINOv3ViTConfig(intermediate_size=32, num_register_tokens=4, **sizes)
    else:
        config = transformers.Dinov2Config(image_size=28, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def write_video(path, frames, *, times=None, rotation=0):
    """Frames (T, H, W, 3) at 30 fps, or at `times` in ticks of 1/30 s, tagged with a phone's rotation."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"crf": "10", "g": "6", "threads": "1"})
        stream.height, stream.width = frames.shape[1:3]
        if rotation:
            stream.set_display_rotation(rotation)
        for time, picture in zip(times or range(len(frames)), frames):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered_frames(count, width=48, height=32):
    """Frame i has the grey level 8 i, and a white top-left corner."""
    frames = np.broadcast_to(
        8 * np.arange(count, dtype=np.uint8)[:, None, None, None], (count, height, width, 3)
    )
    frames = frames.copy()
    frames[:, :8, :8] = 255
    return frames
