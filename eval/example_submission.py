"""Write a submission with NumPy alone. It claims that everything stands still, 4 m away.

dynact4d frames DATASET --protocol lite --out frames
python eval/example_submission.py frames still
dynact4d submit DATASET still
"""

import json
import sys
from pathlib import Path

import numpy as np

frames, out = map(Path, sys.argv[1:])
out.mkdir(parents=True, exist_ok=True)
header = {"method": "Still at 4 m", "flow_frame": "camera", "protocol": "lite", "stride": 1}
(out / "submission.json").write_text(json.dumps(header), encoding="utf-8")

for listing in frames.glob("*/*.json"):
    folder = out / listing.parent.name / listing.stem
    folder.mkdir(parents=True, exist_ok=True)
    for frame in json.loads(listing.read_bytes())["frames"][:-1]:
        # A real method would read frames/TAKE/CAMERA/NNNNNN.png here. Its maps may have any size.
        flow = np.zeros((90, 160, 3), np.float16)
        depth = np.full((90, 160), 4, np.float16)
        np.savez(folder / f"{frame:06d}.npz", flow=flow, depth=depth)
