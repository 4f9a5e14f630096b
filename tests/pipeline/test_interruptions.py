"""Whatever stops a run, the next one finishes with the bytes of a clean run."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest
from projects import COMMAND, checksums, write_manifest

import dynact4d
from dynact4d.pipeline.jobs import Execution, Job
from dynact4d.pipeline.runner import run_jobs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


@pytest.fixture(scope="module")
def job(tmp_path_factory, cli):
    """The arguments of a render up to its output folder, and the checksums of a clean run."""
    folder = tmp_path_factory.mktemp("job")
    arguments = ["render", "--manifest", write_manifest(folder, takes="abc", frames=150), "--out"]
    cli(*arguments, folder / "clean", "--workers", 1)
    return arguments, checksums(folder / "clean")


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def assert_recovers(cli, job, out):
    arguments, clean = job
    for seq in dynact4d.load(out).values():
        assert seq.rgb(149).any() and seq.flow(100).any()
    cli(*arguments, out, "--workers", 1)
    assert checksums(out) == clean


@pytest.mark.parametrize(
    ("stop", "moment"),
    [
        (signal.SIGKILL, "takes/*/surface/*.zst"),
        (signal.SIGKILL, "takes/**/gbuffer/*"),
        (signal.SIGINT, "takes/**/*.mp4"),
    ],
)
def test_a_killed_run_leaves_no_worker_and_resumes(cli, job, tmp_path, stop, moment):
    restore_interrupt = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    command = [*COMMAND, *job[0], tmp_path, "--workers", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore_interrupt) as process:
        wait_for(lambda: any(tmp_path.glob(moment)))
        workers = psutil.Process(process.pid).children()
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1] and process.returncode != 0
    wait_for(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    assert_recovers(cli, job, tmp_path)


@pytest.mark.parametrize("limit", [500, 4000])
def test_a_write_that_fails_leaves_nothing_marked_done(cli, job, tmp_path, limit):
    import resource

    restrict = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    result = subprocess.run(
        [*COMMAND, *job[0], tmp_path, "--workers", "1"], capture_output=True, preexec_fn=restrict
    )
    assert result.returncode == 1 and b"File too large" in result.stderr and b"Traceback" not in result.stderr
    assert not dynact4d.load(tmp_path)
    assert_recovers(cli, job, tmp_path)


def test_two_runs_at_once_with_other_worker_counts_and_hash_seeds_give_the_clean_bytes(job, tmp_path):
    runs = [
        subprocess.Popen(
            [*COMMAND, *job[0], tmp_path, "--workers", n], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert checksums(tmp_path) == job[1]


def die(marker, progress):
    """End this process, unless `marker` shows that an earlier attempt did."""
    if marker is None or not marker.exists():
        marker and marker.touch()
        os._exit(9)
    return "survived"


def test_a_job_whose_process_dies_is_retried_and_then_reported(tmp_path):
    jobs = [Job(name, partial(die, tmp_path / name)) for name in "ab"]
    assert run_jobs(jobs, Execution(2), title="") == {"a": "survived", "b": "survived"}
    with pytest.raises(dynact4d.InputError, match="1 failed and 2 finished:\nc: its process died 3 times"):
        run_jobs([Job("c", partial(die, None)), *jobs], Execution(2), title="")
