"""A stand-in for the editor's `unreal` module, with the real one's traps.

It has only the names that the plugin's `api.py` lists, and whatever starts with an underscore is its own.
"""

from unreal._animation import *  # noqa: F403
from unreal._core import *  # noqa: F403
from unreal._movie import *  # noqa: F403
from unreal._sequencer import *  # noqa: F403
from unreal._tools import *  # noqa: F403
from unreal._world import *  # noqa: F403

for _name in [
    name for name, value in globals().items() if not hasattr(value, "_exported") and name[0] != "_"
]:
    del globals()[_name]
