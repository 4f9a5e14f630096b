"""A stand-in for the Unreal Editor's executable: `python editor.py PROJECT -ExecutePythonScript=NAME ...`.

The project's `standin.json` lists its `assets` by kind, and may give the editor's `version`, API names to
leave out (`without`) and `faults`. What the editor was asked to do is added to `Saved/standin.log`.
"""

import json
import os
import runpy
import sys
import time
from pathlib import Path

import unreal
from unreal._core import editor

project = Path(sys.argv[1])
editor.start(project.parent, json.loads((project.parent / "standin.json").read_text()))
print("LogInit: stand-in editor", editor.version, flush=True)
editor.note("started")
if "hang" in editor.faults:
    time.sleep(60)
if "crash_at_start" in editor.faults:
    print("LogWindows: Error: Fatal error!", flush=True)
    os._exit(3)

absent = {
    "5.5": [
        "IKRetargetRootMotionController",
        "ChaosClothComponent.set_asset",
        *(
            f"IKRetargeterController.{name}"
            for name in (
                "add_default_ops",
                "assign_ik_rig_to_all_ops",
                "get_num_retarget_ops",
                "get_op_controller",
                "set_retarget_op_enabled",
            )
        ),
    ],
    "5.6": ["ChaosClothComponent.set_cloth_asset", "IKRetargeterController.assign_ik_rig_to_all_ops"],
    "5.7": ["ChaosClothComponent.set_cloth_asset"],
}
for name in absent[editor.version] + editor.settings.get("without", []):
    owner, _, member = name.rpartition(".")
    delattr(getattr(unreal, owner) if owner else unreal, member)

scripts = project.parent / "Plugins/DynAct4D/Content/Python"
sys.path.append(str(scripts))
runpy.run_path(str(scripts / "init_unreal.py"))
for flag in sys.argv[2:]:
    if flag.startswith("-ExecutePythonScript="):
        runpy.run_path(str(scripts / flag.partition("=")[2]))
    elif flag.startswith("-Click="):
        exec(editor.menu[flag.partition("=")[2]], {})
while editor.keep_alive:
    editor.tick()
