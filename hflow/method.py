"""H-Flow as a method of the benchmark: `dynact4d eval DIR --method hflow`."""

from collections.abc import Iterator

from dynact4d.methods.interface import Clip, Method, Prediction
from hflow.estimator import HFlow
from hflow.infer.records import Shot


class HFlowMethod(Method):
    """The bundled model, or `checkpoint`. With `box`, it is told where the subject is, and ranks as such."""

    def __init__(
        self, checkpoint: str | None = None, *, device: str | None = None, box: bool = False
    ) -> None:
        self._model = HFlow(checkpoint, device=device)
        self.name = "hflow" if checkpoint is None else "hflow-custom"
        self.inputs = ("rgb", "intrinsics", "box") if box else ("rgb", "intrinsics")
        self.flow_frame = self._model.flow_frame
        self.track = "trained" if self._model.saw_generator else "zero_shot"

    def predict(self, clip: Clip) -> Iterator[Prediction]:
        for frame in self._model.frames(Shot(frame.rgb, frame.intrinsics, box=frame.box) for frame in clip):
            yield Prediction(
                flow=frame.flow, depth=frame.depth, mask=frame.mask, joints=frame.joints, box=frame.box
            )
