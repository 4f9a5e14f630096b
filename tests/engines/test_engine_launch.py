import sys
import time

import pytest

from dynact4d.base.errors import InputError
from dynact4d.engines.outside import launch

PRELUDE = """
import json, os, pathlib, sys, time
job = pathlib.Path(os.environ["DYNACT4D_JOB"])
with (job / "starts").open("a") as file: file.write(".")
starts = (job / "starts").stat().st_size
def progress(count): (job / "progress").write_bytes(b"." * count)
def write(name, content):
    (job / "partial").write_text(json.dumps(content)); (job / "partial").replace(job / name)
"""


def run(folder, script, progress=lambda count: None, **options):
    command = [sys.executable, "-S", "-c", PRELUDE + script]
    return launch.run(launch.Launch("Toy", command, folder, {"number": 20}, **options), progress)


def test_a_job_goes_out_and_its_question_progress_and_result_come_back(tmp_path):
    script = """
write("question.json", json.loads((job / "job.json").read_text())["number"])
while not (job / "answer.json").exists(): time.sleep(0.01)
progress(7)
write("status.json", {"result": json.loads((job / "answer.json").read_text())})
"""
    counts = []
    assert run(tmp_path / "a job é", script, counts.append, answer=lambda number: number + 1) == 21
    assert sum(counts) == 7


def test_a_crash_is_tried_again_and_its_progress_is_counted_once(tmp_path):
    script = 'progress(2 + starts)\nif starts > 1: write("status.json", {"result": starts})'
    counts, resets = [], []
    assert run(tmp_path, script, counts.append, reset=lambda: resets.append(1)) == 2
    assert (sum(counts), len(resets)) == (4, 2)


def test_an_engine_that_always_crashes_fails_with_the_end_of_its_log(tmp_path):
    (tmp_path / "status.json").write_text('{"result": "of an earlier job"}')
    with pytest.raises(InputError, match=r"(?s)Toy failed 3 times.*exit code 9.*out of memory"):
        run(tmp_path, r'sys.stdout.buffer.write(b"\xff out of memory"); sys.exit(9)')


def test_an_error_that_the_engine_reports_is_not_tried_again(tmp_path):
    with pytest.raises(InputError, match="Toy: no such asset"):
        run(tmp_path, 'write("status.json", {"error": "no such asset"})')
    assert (tmp_path / "starts").read_text() == "."


def test_a_stalled_engine_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("DYNACT4D_ENGINE_TIMEOUT", "1")
    monkeypatch.setattr(launch, "ATTEMPTS", 1)
    start = time.monotonic()
    with pytest.raises(InputError, match="made no progress for 1 s"):
        run(tmp_path, "time.sleep(100)")
    assert time.monotonic() - start < 50


def test_an_engine_that_hangs_while_closing_still_gives_its_result(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "_CLOSING_SECONDS", 0.1)
    assert run(tmp_path, 'write("status.json", {"result": starts}); time.sleep(100)') == 1


def test_bad_settings_are_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="nowhere: cannot start Toy"):
        launch.run(launch.Launch("Toy", [str(tmp_path / "nowhere")], tmp_path, {}))
    monkeypatch.setenv("DYNACT4D_ENGINE_TIMEOUT", "soon")
    with pytest.raises(InputError, match="DYNACT4D_ENGINE_TIMEOUT: expected a whole number"):
        run(tmp_path, "")
