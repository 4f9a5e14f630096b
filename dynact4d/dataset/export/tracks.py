"""3D tracks of the subject's surface, in the arrays that TAPVid-3D's scorer reads."""

import math

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.dataset.export.codecs import encode_jpeg
from dynact4d.dataset.pixels import SubjectPixels
from dynact4d.dataset.sequence import Sequence
from dynact4d.geometry.camera import pixel_centres

CLIP_FRAMES = 300
TRACKS = 1024
_QUERY_FRAMES = 8


def split_into_clips(length: int, stride: int) -> list[range]:
    """Every `stride`-th frame, in clips of about equal length and `CLIP_FRAMES` at most."""
    played = range(length)[::stride]
    count = math.ceil(len(played) / CLIP_FRAMES)
    return [played[len(played) * k // count : len(played) * (k + 1) // count] for k in range(count)]


def tapvid3d_arrays(sequence: Sequence, frames: range) -> dict[str, Array]:
    """One clip. Its queries are pixel centres on the subject, drawn evenly from frames spread through it."""
    sequence.flow_target(frames[0], 0)
    random = np.random.default_rng(frames[0])
    times = np.unique(np.linspace(0, len(frames) - 1, _QUERY_FRAMES).astype(int))
    starts, queries = [], []
    for time in times:
        hits = sequence.pixels(frames[time]).hits
        hits = hits.select(
            np.sort(random.choice(len(hits), min(TRACKS // len(times), len(hits)), replace=False))
        )
        starts.append(SubjectPixels(sequence, frames[time], hits))
        queries.append(np.column_stack([pixel_centres(hits.rows, hits.columns), np.full(len(hits), time)]))
    tracks, visibility = [], []
    for frame in frames:
        points = np.concatenate([start.world_points(frame) for start in starts])
        tracks.append(sequence.camera(frame).to_camera(points))
        visibility.append(sequence.sees(frame, points))
    K = sequence.camera(0).K
    return {
        "images_jpeg_bytes": np.array([encode_jpeg(sequence.rgb(frame)) for frame in frames]),
        "queries_xyt": np.concatenate(queries).astype(np.float32),
        "tracks_XYZ": np.array(tracks, np.float32),
        "visibility": np.array(visibility),
        "fx_fy_cx_cy": np.array([K[0, 0], K[1, 1], K[0, 2], K[1, 2]]),
        "extrinsics_w2c": np.array([sequence.camera(frame).camera_from_world for frame in frames]),
    }
