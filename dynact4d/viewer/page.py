"""The 3D viewer's web page and its controls. It listens on loopback only."""

import html
import threading
import time
from typing import Any

import numpy as np
import viser

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.viewer.footage import Shot, survey
from dynact4d.viewer.legends import depth_legend, error_legend, flow_legend
from dynact4d.viewer.library import Library
from dynact4d.viewer.scene import COLOURINGS, Scene, Style

HOST = "127.0.0.1"
_FASTEST_REDRAW_S = 1 / 30


class Page:
    """Serves `library` at `url`. Controls only ask for a redraw; the thread in `run` does the reading."""

    def __init__(self, library: Library, port: int) -> None:
        self._library = library
        self._open(next(iter(library)))
        first = self._footage.shot(self._footage.frames[0])
        self._wake, self._stopping = threading.Event(), False
        self._server = viser.ViserServer(host=HOST, port=port, label="DynAct4D", verbose=False)
        self.url = f"http://{HOST}:{self._server.get_port()}"
        self._scene = Scene(self._server.scene)
        self._floor = self._server.scene.add_grid(
            "/floor", 16, 16, cell_color=(52, 54, 60), section_color=(80, 83, 92), shadow_opacity=0
        )
        self._add_controls()
        self._face(first)
        self._draw()

    def run(self) -> None:
        """Redraw and play until `stop` is called or the user interrupts."""
        try:
            due = 0.0
            while not self._stopping:
                # Waiting is always timed, because on Windows Ctrl-C cannot end an untimed wait.
                asked = self._wake.wait(max(due - time.monotonic(), 0) if self._play.value else 0.5)
                if asked or self._play.value:
                    self._wake.clear()
                    due = time.monotonic() + max(
                        self._footage.frames.step / self._footage.fps, _FASTEST_REDRAW_S
                    )
                    self._redraw(advance=not asked)
        finally:
            self._server.stop()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def _open(self, name: str) -> None:
        footage = self._library[name]()
        self._scale, _ = survey(footage, samples=5)
        self._name, self._footage = name, footage

    def _add_controls(self) -> None:
        gui = self._server.gui
        # Sharing would tunnel the page, and the user's footage, through a public server.
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False, control_width="large")
        self._sequence = gui.add_dropdown("Sequence", list(self._library))
        frames = self._footage.frames
        self._frame: Any = gui.add_slider("Frame", frames[0], frames[-1], frames.step, frames[0])
        self._play: Any = gui.add_checkbox("Play", False)
        self._colouring = gui.add_dropdown("Points", COLOURINGS)
        self._arrows = gui.add_slider("Arrows", 0.0, 4.0, 0.25, 1.0)
        self._skeleton = gui.add_checkbox("Skeleton", True)
        self._cameras = gui.add_checkbox("Cameras", True)
        self._readout = gui.add_html("")
        self._legend = gui.add_image(flow_legend(self._scale.flow_limit))
        controls: list[Any] = [
            self._sequence, self._frame, self._play,
            self._colouring, self._arrows, self._skeleton, self._cameras,
        ]  # fmt: skip
        for control in controls:
            control.on_update(lambda event: None if event.client_id is None else self._wake.set())

    def _redraw(self, *, advance: bool) -> None:
        try:
            if self._sequence.value != self._name:
                self._open(self._sequence.value)
                frames = self._footage.frames
                self._frame.min, self._frame.max, self._frame.value = frames[0], frames[-1], frames[0]
                self._face(self._footage.shot(frames[0]))
            elif advance:
                self._frame.value = self._frame_ahead(1)
            self._draw()
        except InputError as error:
            self._play.value = False
            self._say([str(error)])

    def _frame_ahead(self, steps: int) -> int:
        frames = self._footage.frames
        return frames[(int(self._frame.value - frames.start) // frames.step + steps) % len(frames)]

    def _draw(self) -> None:
        frame = self._frame_ahead(0)
        shot = self._footage.shot(frame)
        style = Style(
            self._scale, self._colouring.value, self._arrows.value, self._skeleton.value, self._cameras.value
        )
        with self._server.atomic():
            self._scene.show(shot, self._footage.other_cameras(frame), style)
            self._say([f"{self._name}, frame {frame}", *_figures(shot, style)])
            if not np.array_equal(legend := _legend(shot, style), self._legend.image):
                self._legend.image = legend

    def _say(self, lines: list[str]) -> None:
        text = "<br>".join(map(html.escape, lines))
        self._readout.content = f'<div style="padding: 0.3em 0.9em 0.8em; font-size: 0.8em">{text}</div>'

    def _face(self, shot: Shot) -> None:
        """Look at the subject from beside and above its camera, so that the cloud's depth shows."""
        points = shot.points(*np.nonzero(shot.mask))
        if not len(points):
            points = shot.camera.to_world(np.array([[0, 0, 3.0]]))
        right = shot.camera.camera_from_world[0, :3]
        target = np.median(points, axis=0) + right * (1.0 if shot.guess else 0.3)
        back = shot.camera.position - np.median(points, axis=0)
        position = target + 3.6 * back / np.linalg.norm(back) + 1.3 * right + (0, 0, 0.4)
        lowest = float(points[:, 2].min())
        self._floor.position = (0, 0, 0 if -0.1 < lowest < 0.5 else lowest)  # Real footage has no floor at 0.
        views: list[Any] = [
            self._server.initial_camera,
            *(c.camera for c in self._server.get_clients().values()),
        ]
        for view in views:
            view.fov, view.position, view.look_at = 0.75, position, target


def _figures(shot: Shot, style: Style) -> list[str]:
    if not shot.mask.any():
        return ["The subject is out of view"]
    lines = []
    if shot.flow is not None:
        lines.append(f"Mean motion {np.linalg.norm(shot.flow[shot.mask], axis=1).mean() * 1000:.1f} mm")
        lines.append(f"Arrows are {style.arrow_gain:.3g} times as long as the motion")
    if shot.guess:
        error_mm = shot.guess.error[shot.mask].mean() * 1000
        figure = f"{error_mm:.1f} mm" if np.isfinite(error_mm) else "(no finite error)"
        lines.append(f"{shot.guess.measure} {figure}, on the right")
    return lines


def _legend(shot: Shot, style: Style) -> Array:
    legends = [] if shot.flow is None else [flow_legend(style.scale.flow_limit)]
    if style.colouring == "Depth" or not legends:
        legends.append(depth_legend(style.scale.depth_range(shot.depth[shot.mask])))
    if guess := shot.guess:
        legends.append(error_legend(style.scale.error_limit(guess.flow is not None), guess.measure))
    return np.vstack(legends)
