"""Peak memory of one worker that renders a take, for takes of several lengths.

Usage: python benchmarks/render_memory.py [--cameras N] [--resolution WxH] SECONDS...
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TAKE = (
    "{id: long, character: c01, garment: long_dress, action: dance_salsa, seconds: %g, cameras: {ring: %d}}"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, nargs="+")
    parser.add_argument("--cameras", type=int, default=8)
    parser.add_argument("--resolution", default="1920x1080")
    args = parser.parse_args()
    for seconds in args.seconds:
        with tempfile.TemporaryDirectory() as name:
            manifest = Path(name) / "long.yaml"
            take = TAKE % (seconds, args.cameras)
            manifest.write_text(f"{{store: compact, resolution: {args.resolution}, takes: [{take}]}}")
            arguments = ["render", "--manifest", manifest, "--out", Path(name) / "out", "--workers", "1"]
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "dynact4d", *arguments], stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("the render failed")
            print(
                f"{seconds:g} s, {args.cameras} cameras: peak {usage.ru_maxrss / 1024:.0f} MiB, "
                f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {time.perf_counter() - start:.0f} s in all"
            )


if __name__ == "__main__":
    main()
