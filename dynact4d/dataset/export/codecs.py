"""Arrays as the bytes of standard files. A value that a format cannot hold is an error, never clipped."""

import io
import zipfile
from collections.abc import Mapping

import cv2
import numpy as np

from dynact4d.base.arrays import Array

_FLO_LARGEST, _FLO_UNKNOWN = 1e9, 1e10
_JPEG_OPTIONS = (
    cv2.IMWRITE_JPEG_QUALITY, 95,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
)  # fmt: skip


def encode_flo(flow: Array) -> bytes:
    """Middlebury `.flo` of optical flow (H, W, 2) in pixels, NaN where it is unknown."""
    _check_range(flow, -_FLO_LARGEST, _FLO_LARGEST, ".flo holds optical flow", "px")
    values = np.fmin(flow, np.float32(_FLO_UNKNOWN), dtype="<f4", order="C")  # Replaces NaN alone.
    return b"".join([b"PIEH", np.array(flow.shape[1::-1], "<i4").data, values.data])


def encode_kitti_flow(flow: Array, keep: Array | None = None) -> bytes:
    """KITTI's 16-bit PNG of optical flow (H, W, 2) in pixels: valid where not NaN, and within `keep`."""
    _check_range(flow, -512, 512 - 1 / 64, "KITTI PNG holds optical flow", "px")
    valid = ~np.isnan(flow[..., 0]) if keep is None else ~np.isnan(flow[..., 0]) & keep
    steps = np.rint(np.fmax(flow, -512) * 64) + 2**15
    u, v = cv2.split(steps.astype(np.uint16))
    return _image(".png", cv2.merge([valid.astype(np.uint16), v * valid, u * valid]))


def encode_kitti_depth(depth: Array) -> bytes:
    """KITTI's 16-bit PNG of depth (H, W) in metres, NaN where it is unknown."""
    _check_range(depth, 1 / 256, 256 - 1 / 256, "KITTI PNG holds depth", "m")
    return _image(".png", np.rint(np.nan_to_num(depth) * 256).astype(np.uint16))


def encode_pfm(image: Array) -> bytes:
    """Little-endian PFM of (H, W) or (H, W, 2 or 3) floats. A missing third channel is zero; NaN is kept."""
    height, width = image.shape[:2]
    if image.shape[2:] == (2,):
        image = cv2.merge([image, np.zeros((height, width), image.dtype)])
    header = f"{'Pf' if image.ndim == 2 else 'PF'}\n{width} {height}\n-1.0\n"
    return b"".join([header.encode(), *(row.data for row in np.ascontiguousarray(image, "<f4")[::-1])])


def encode_ply(properties: Mapping[str, Array]) -> bytes:
    """Binary PLY of a point cloud from named (N,) columns: uint8 stays so, and the rest is float32."""
    kinds = {
        name: ("u1", "uchar") if column.dtype == np.uint8 else ("<f4", "float")
        for name, column in properties.items()
    }
    points = np.rec.fromarrays(list(properties.values()), [(name, kinds[name][0]) for name in kinds])
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [f"property {kinds[name][1]} {name}" for name in kinds]
    return "\n".join([*header, "end_header\n"]).encode() + points.tobytes()


def encode_npz(arrays: Mapping[str, Array], *, compress: bool = True) -> bytes:
    """What `numpy.savez_compressed` writes, but at the fastest level and with no date, so bytes repeat."""
    buffer = io.BytesIO()
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def encode_png(image: Array) -> bytes:
    """PNG of (H, W, 3) RGB or (H, W) grey, uint8."""
    return _image(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image)


def encode_jpeg(rgb: Array) -> bytes:
    """JPEG of (H, W, 3) uint8, with colour at full resolution."""
    return _image(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), _JPEG_OPTIONS)


def _image(suffix: str, bgr: Array, options: tuple[int, ...] = ()) -> bytes:
    return cv2.imencode(suffix, bgr, options)[1].tobytes()


def _check_range(values: Array, low: float, high: float, holds: str, unit: str) -> None:
    for extreme in np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None):
        if extreme < low or extreme > high:
            raise OverflowError(f"{holds} from {low:g} to {high:g} {unit}, but one value is {extreme:g}")
