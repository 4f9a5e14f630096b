import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from projects import COMMAND, checksums, write_manifest

pytest.importorskip("ray")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray clusters need Linux")

LOOPBACK = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


def test_a_cluster_that_loses_a_node_midway_gives_the_local_results(cli, tmp_path):
    manifest, local, remote = (
        write_manifest(tmp_path, takes="abcd", frames=200),
        tmp_path / "local",
        tmp_path / "remote",
    )

    def steps(out):
        return [
            ["render", "--manifest", manifest, "--out", out],
            ["build-flow", out],
            ["predict", out, "--method", "zero", "--protocol", "lite", "--out", f"{out}-zero"],
            ["eval", out, "--predictions", f"{out}-zero", "--json", f"{out}.json"],
        ]

    for step in steps(local):
        cli(*step, "--workers", 1)
    script = [sys.executable, Path(__file__).with_name("ray_cluster.py")]
    with subprocess.Popen(
        script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=LOOPBACK
    ) as cluster:
        address = next(line.strip() for line in cluster.stdout if line.startswith("127.0.0.1:"))
        render, *others = ([*COMMAND, *step, "--ray", address] for step in steps(remote))
        with subprocess.Popen(render, env=LOOPBACK) as run:
            while len(list(remote.glob("takes/*/take.json"))) < 2 and run.poll() is None:
                time.sleep(0.01)
            assert run.poll() is None
            print("kill a node", file=cluster.stdin, flush=True)
        assert run.returncode == 0
        for command in others:
            subprocess.run(command, env=LOOPBACK, check=True)
    assert checksums(remote) == checksums(local)
    scores = [json.loads(Path(f"{out}.json").read_text())["flow"] for out in (local, remote)]
    assert scores[0] == scores[1]
