"""The names of a submission's files."""

HEADER_FILE = "submission.json"
SOURCE_FILE = "source.txt"
"""In a sequence's folder, written last: the digest of what the predictions were made from. Optional."""


def frame_file(sequence: str, frame: int) -> str:
    """Where the prediction for a frame of "take/camera" lies."""
    return f"{sequence}/{frame:06d}.npz"
