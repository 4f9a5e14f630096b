"""An Unreal project for the stand-in editor, with a manifest that uses it."""

import json
import shlex
import sys
from pathlib import Path

import yaml

from dynact4d.engines.unreal.project import Project

EDITOR = Path(__file__).parent / "standin/editor.py"
ORIGIN = [120_000.0, -3500.0, 250.0]
ASSETS = {
    "/Game/MetaHumans/Ada/BP_Ada": "metahuman",
    "/Game/Maps/Studio": "level",
    "/Game/Wardrobe/Ada/Shirt": "shirt",
    "/Game/Wardrobe/Ada/Skirt": "skeletal_cloth",
    "/Game/Wardrobe/Ada/Dress": "chaos_cloth",
    "/Game/Caches/one": "geometry_cache",
    "/Game/Wardrobe/Hat": "static_mesh",
}
SHIRT = "/Game/Wardrobe/{character}/Shirt"
GARMENTS = {
    "sportswear": [],
    "short_skirt": [SHIRT, {"asset": "/Game/Wardrobe/{character}/Skirt", "covering": "loose_cloth"}],
    "long_dress": {"asset": "/Game/Wardrobe/{character}/Dress", "covering": "loose_cloth"},
    "robe": {"asset": "/Game/Caches/{take}", "covering": "loose_cloth"},
    "suit": "StaticMesh'/Game/Wardrobe/Hat.Hat'",
    "tutu": "/Game/Wardrobe/Tutu",
}
CLIPS = {
    "Y Bot": {"skin": True},
    "walk": {"seconds": 0.2, "swing": 6},
    "run": {"seconds": 0.05, "swing": 6, "travel": 12},
    "idle_gesture": {"seconds": 1, "swing": 0},
}


class StandIn:
    def __init__(self, folder, monkeypatch, **settings):
        self.folder = folder / "Mön projet"
        self.folder.mkdir()
        self.project = Project(self.folder / "My Project.uproject")
        self.project.file.write_text('{"EngineAssociation": "5.6"}', encoding="utf-8-sig")
        self.project.install_plugin()
        self.configure(**settings)
        for name, clip in CLIPS.items():
            (self.folder / f"{name}.fbx").write_text(json.dumps(clip))
        if sys.platform == "win32":
            self.editor = folder / "UnrealEditor.cmd"
            self.editor.write_text(f'@"{sys.executable}" "{EDITOR}" %*')
        else:
            self.editor = folder / "UnrealEditor"
            self.editor.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(EDITOR)])} "$@"')
            self.editor.chmod(0o755)
        monkeypatch.setenv("DYNACT4D_UNREAL_EDITOR", str(self.editor))
        monkeypatch.delenv("DYNACT4D_UNREAL_PROJECT", raising=False)

    def configure(self, **settings):
        (self.folder / "standin.json").write_text(json.dumps({"assets": ASSETS, "floor": ORIGIN, **settings}))

    def manifest(self, table=None, **take):
        unreal = {
            "project": self.project.file.name,
            "characters": {"c01": "/Game/MetaHumans/Ada/BP_Ada"},
            "garments": GARMENTS,
            "mixamo_character": "Y Bot.fbx",
            "actions": {name: f"{name}.fbx" for name in [*CLIPS, "jump"][1:]},
            "environments": {"studio": {"map": "/Game/Maps/Studio", "origin_cm": ORIGIN}},
            "warm_up_frames": 4,
        }
        usual = {"character": "c01", "garment": "short_skirt", "action": "walk", "environment": "studio"}
        takes = [{"id": "one", **usual, "seconds": 0.1, "cameras": {"ring": 1}, **take}]
        content = {"name": "standin", "engine": "unreal", "resolution": [128, 96], "fps": 60, "takes": takes}
        (self.folder / "manifest.yaml").write_text(
            yaml.safe_dump({**content, "unreal": unreal | (table or {})})
        )
        return self.folder / "manifest.yaml"

    def break_plugin(self, module, old, new):
        file = self.project.plugin / f"Content/Python/dynact4d_editor/{module}.py"
        source = file.read_text(encoding="utf-8")
        assert old in source
        file.write_text(source.replace(old, new), encoding="utf-8")

    def log(self):
        return (self.folder / "Saved/standin.log").read_text().splitlines()
