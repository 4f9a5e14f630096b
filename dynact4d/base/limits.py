"""Limits on input, well above real use. Past one, the input is refused before any work starts."""

MAX_SIDE = 16_384
MAX_FRAMES = 200_000
MAX_FPS = 1_000
MAX_VERTICES = 5_000_000
MAX_FACES = 10_000_000
MAX_COORDINATE_M = 2_000.0
MAX_CAMERAS = 256
MAX_TAKES = 100_000
MAX_YAML_BYTES = 16 * 2**20
MAX_YAML_DEPTH = 32
MAX_YAML_NODES = 2_000_000
