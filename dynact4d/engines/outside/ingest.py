"""Storing an engine's images as a sequence, through the depth gate."""

from dynact4d.dataset.writer import TakeWriter
from dynact4d.engines.outside.footage import Footage
from dynact4d.engines.outside.gate import DepthGate, Limits


def ingest(writer: TakeWriter, camera_id: str, footage: Footage, limits: Limits, renderer: str) -> None:
    """Store one camera of a staged take, with the gate's figures in its notes, unless the gate rejects it."""
    take = writer.stored()
    gate = DepthGate(f"{writer.id}/{camera_id}", take, camera_id, limits)
    with writer.sequence(camera_id) as sequence:
        for frame in range(take.frames):
            depth = footage.depth(frame)
            view, matched = gate.check(frame, depth)
            hidden = view.hits.dense(~matched)
            # Scenery that we gave the engine is stored as a mesh, which holds its depth in far fewer bytes.
            needed = take.scenery is None or hidden.any()
            sequence.add(footage.rgb(frame), hidden=hidden, scenery_depth=depth if needed else None)
        sequence.notes.update(renderer=renderer, gate=gate.verdict())
