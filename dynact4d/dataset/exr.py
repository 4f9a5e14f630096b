"""Label images as float32 OpenEXR files whose data window is cropped to what they hold."""

from io import BytesIO
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.files import atomic_path
from dynact4d.dataset.layout import damaged
from dynact4d.geometry.camera import Box


def write_exr(path: Path, channels: dict[str, Array], window: Box, image: Box) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(encode_exr(channels, window, image))


def encode_exr(channels: dict[str, Array], window: Box, image: Box) -> bytes:
    """A file that holds `channels`, each of `window`'s shape, as that part of an `image`."""
    import OpenEXR

    header = {
        # A crop is zeros around noisy low bits: ZIP would take three times as long to save a few percent.
        "compression": OpenEXR.ZIP_COMPRESSION if window == image else OpenEXR.RLE_COMPRESSION,
        "type": OpenEXR.scanlineimage,
        "dataWindow": _corners(window),
        "displayWindow": _corners(image),
    }
    pixels = {name: np.ascontiguousarray(values, np.float32) for name, values in channels.items()}
    file = BytesIO()
    OpenEXR.File(header, pixels).write(file)
    return file.getvalue()


def read_exr(path: Path) -> tuple[dict[str, Array], Box]:
    """A file's channels, and the window of the image that they fill."""
    import OpenEXR

    try:
        with path.open("rb") as stream, OpenEXR.File(stream, separate_channels=True) as file:
            (x0, y0), (x1, y1) = file.header()["dataWindow"]
            channels = {name: channel.pixels for name, channel in file.channels().items()}
            return channels, Box(int(x0), int(y0), int(x1) + 1, int(y1) + 1)
    except (OSError, RuntimeError, ValueError) as error:
        raise damaged(path, error) from error


def _corners(box: Box) -> tuple[Array, Array]:
    return np.array([box.x0, box.y0], np.int32), np.array([box.x1 - 1, box.y1 - 1], np.int32)
