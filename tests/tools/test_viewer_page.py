"""The real command's page, in headless Chromium."""

import io
import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from browser import chromium
from PIL import Image

import dynact4d
from dynact4d.viewer.colours import colour_error, colour_flow

pytest.importorskip("viser")
SOFTWARE_WEBGL = "--use-angle=swiftshader", "--enable-unsafe-swiftshader"


@contextmanager
def viewer(*arguments):
    """Yield a browser page that shows `dynact4d view ARGUMENTS`, and check that it used nothing else."""
    # A test run that a script starts in the background inherits an ignored Ctrl-C, so the child restores it.
    start = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import dynact4d.__main__"
    )
    command = [sys.executable, "-c", start, "view", "--port", "0"]
    with (
        chromium(*SOFTWARE_WEBGL) as page,
        subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE) as server,
    ):
        try:
            url = next(
                match[1] for line in server.stdout if (match := re.match(r"Open (\S+)", line.decode()))
            )
            assert url.startswith("http://127.0.0.1:")
            elsewhere = []
            page.route(
                re.compile(f"^https?://(?!{url[7:]})"),
                lambda route: (elsewhere.append(route.request.url), route.abort()),
            )
            page.set_viewport_size({"width": 1000, "height": 620})
            page.set_default_timeout(120_000)
            page.goto(f"{url}/?fixedDpr=0.5")  # A quarter of the pixels, for software WebGL.
            yield page
            assert (page.errors, elsewhere) == ([], [])
            if sys.platform != "win32":
                server.send_signal(signal.SIGINT)
                assert server.wait(60) == 0
        finally:
            server.kill()


def wait_for_colour(page, colour):
    """Until the scene, left of the controls, has a patch of about this colour."""
    for _ in range(20):
        scene = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))[:, :600].astype(int)
        if (np.abs(scene - colour).max(axis=-1) < 12).sum() > 1000:
            return
        page.wait_for_timeout(500)
    pytest.fail(f"the scene never showed {colour}")


def test_the_page_shows_truth_and_error_and_follows_its_controls(toy_dataset, tmp_path):
    dataset = dynact4d.load(toy_dataset)
    for name in "slide/fixed", "spin/moving":
        (tmp_path / name).mkdir(parents=True)
        for i in set(range(19)) - {16}:
            flow = dataset[name].flow(i) + np.float32([0, 0.001 * (i + 1), 0])
            np.savez(tmp_path / name / f"{i:06d}.npz", flow=flow, joints=dataset[name].joints(i))
    (tmp_path / "submission.json").write_text(json.dumps({"method": "m", "flow_frame": "camera"}))
    seq = dataset["slide/fixed"]
    with viewer(toy_dataset, "--predictions", tmp_path) as page:
        page.get_by_text("slide/fixed, frame 0").wait_for()
        page.get_by_text("Mean motion 22.9 mm").wait_for()
        page.locator("xpath=//label[.='Frame']/following::input[@type='text'][1]").fill("14")
        page.get_by_text("End-point error 15.0 mm").wait_for()
        wait_for_colour(page, colour_error(np.array(0.015), 0.03))
        page.get_by_label("Points", exact=True).click()
        page.get_by_role("option", name="Flow").click()
        wait_for_colour(page, colour_flow(seq.flow(14)[seq.mask(14)][0], 0.03))
        page.get_by_label("Play").click()
        page.get_by_text("000016.npz is missing").wait_for()
        page.get_by_label("Sequence", exact=True).click()
        page.get_by_role("option", name="spin/moving").click()
        page.get_by_text("spin/moving, frame 0").wait_for()
