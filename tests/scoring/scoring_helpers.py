"""Submissions written with NumPy alone, and a plain float64 scorer that shares no code with the real one."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

import dynact4d
from dynact4d.pipeline.evaluate import evaluate
from dynact4d.pipeline.jobs import Execution


def score(root, **settings):
    return evaluate(root, **{"execution": Execution(workers=1), **settings})


def played(seq, protocol="full", stride=1):
    if protocol == "full" or len(seq) - 1 < 15 * stride:
        return list(range(0, len(seq), stride))
    start = int(np.floor((len(seq) - 1 - 15 * stride) * (seq.camera_index + 0.5) / seq.camera_count))
    return [start + stride * k for k in range(16)]


def write_submission(root, out, arrays, *, save=np.savez, **header):
    """`arrays(seq, frame)` gives each file's contents, or None for no file."""
    header = {"method": "test", "flow_frame": "camera", **header}
    out.mkdir(parents=True, exist_ok=True)
    (out / "submission.json").write_text(json.dumps(header))
    for name, seq in dynact4d.load(root).items():
        (out / name).mkdir(parents=True, exist_ok=True)
        for frame in played(seq, header.get("protocol", "full"), header.get("stride", 1))[:-1]:
            if (content := arrays(seq, frame)) is not None:
                save(out / name / f"{frame:06d}.npz", **content)
    return out


def true_flow(seq, frame, stride=1, flow_frame="camera", first=0):
    """(H, W, 3) float64, from the G-buffer, the vertices and the cameras alone."""
    gbuffer = seq.gbuffer(frame)
    before, after = (
        np.einsum("hwk,hwkc->hwc", gbuffer.barycentric, seq.vertices(i)[seq.faces[gbuffer.triangle_id]])
        for i in (frame, frame + stride)
    )
    if flow_frame == "camera_to_camera":
        now, later = (seq.camera(i).camera_from_world for i in (frame, frame + stride))
        return after @ later[:3, :3].T + later[:3, 3] - before @ now[:3, :3].T - now[:3, 3]
    axes = seq.camera(first if flow_frame == "first_camera" else frame).camera_from_world[:3, :3]
    return (after - before) @ axes.T


def truth(seq, frame):
    return {"flow": seq.flow(frame), "depth": seq.depth(frame), "joints": seq.joints(frame)}


def plain_scores(root, submission, select=lambda seq, frame: seq.mask(frame)):
    """The headline figures of a full, stride 1 submission with flow, depth and joints on every frame."""
    rows = []
    for name, seq in dynact4d.load(root).items():
        frames = [
            _frame(seq, i, submission / name / f"{i:06d}.npz", select(seq, i)) for i in range(len(seq) - 1)
        ]
        flow, true, depth_error, silog, pose = map(np.concatenate, zip(*frames))
        if not len(flow):
            continue
        error, length = np.linalg.norm(flow - true, axis=1), np.linalg.norm(true, axis=1)
        moving = length >= 0.001
        norms = np.linalg.norm(flow, axis=1) * length
        cosine = np.divide((flow * true).sum(1), norms, out=np.zeros(len(norms)), where=norms > 0)
        rows.append(
            {
                "epe_mm": 1000 * error.mean(),
                "still": 1000 * length.mean(),
                "acc_strict": (error < 0.05).mean(),
                "acc_relax": (error < 0.1).mean(),
                "one_minus_cos": (1 - cosine[moving]).mean(),
                "acc_moving": (error < 0.25 * length)[moving].mean(),
                "mae_mm": 1000 * depth_error.mean(),
                "silog": silog.mean(),
                **dict(zip(("mpjpe_mm", "root_mpjpe_mm", "pa_mpjpe_mm"), 1000 * pose.mean(0))),
            }
        )
    means = {key: np.mean([row[key] for row in rows]) for key in rows[0]}
    return {"nepe": means["epe_mm"] / means.pop("still"), **means}


def _frame(seq, i, path, mask):
    with np.load(path) as file:
        arrays = {key: value.astype(np.float64) for key, value in file.items()}
    x0, y0, x1, y1 = arrays.get("box", (0, 0, seq.width, seq.height))
    rows, columns = np.nonzero(mask)

    def read(grid):
        row = np.floor((rows + 0.5 - y0) / (y1 - y0) * grid.shape[0]).clip(0, grid.shape[0] - 1)
        column = np.floor((columns + 0.5 - x0) / (x1 - x0) * grid.shape[1]).clip(0, grid.shape[1] - 1)
        return grid[row.astype(int), column.astype(int)]

    depth, true_depth = read(arrays["depth"]), seq.depth(i)[mask].astype(np.float64)
    log = np.log(depth) - np.log(true_depth)
    silog = [100 * np.sqrt(max((log**2).mean() - log.mean() ** 2, 0))] if len(log) else []
    joints, true = arrays["joints"], seq.joints(i).astype(np.float64)
    x, y = joints - joints.mean(0), true - true.mean(0)
    turned = Rotation.align_vectors(y, x)[0].apply(x)
    offsets = (
        joints - true,
        joints - joints[1:3].mean(0) - true + true[1:3].mean(0),
        turned * (turned * y).sum() / (x**2).sum() - y,
    )
    pose = [np.linalg.norm(offsets, axis=-1).mean(-1)]
    return read(arrays["flow"]), seq.flow(i)[mask].astype(np.float64), np.abs(depth - true_depth), silog, pose
