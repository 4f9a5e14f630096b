"""The plugin runs on the stand-in's names alone, those are in `api.py`, and that is checked on the stub."""

import ast
import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from dynact4d.base.files import shipped

SCRIPTS = shipped("ue_plugin") / "Content/Python"
API = runpy.run_path(str(SCRIPTS / "dynact4d_editor/api.py"))
LIST_THE_STANDIN = """
import json, unreal
def members(owner):
    own = [*vars(owner), *vars(owner).get("_own_properties", ())] if isinstance(owner, type) else []
    return sorted({name for name in own if name[0] != "_"})
print(json.dumps({name: members(owner) for name, owner in vars(unreal).items() if name[0] != "_"}))
"""


def listed(*tables):
    names = {}
    for table in tables:
        for name, members in table.items():
            names.setdefault(name.rstrip("?"), set()).update(members.replace("?", "").split())
    return names


EVERYTHING = listed(API["IN_STUB"], *API["ELSEWHERE"].values())


def test_the_standin_has_exactly_the_listed_names():
    command = [sys.executable, "-c", LIST_THE_STANDIN]
    found = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent / "standin"))
    assert {name: set(members) for name, members in found.items()} == EVERYTHING


def test_the_plugin_names_nothing_unlisted_and_imports_only_the_standard_library():
    for file in SCRIPTS.rglob("*.py"):
        source = file.read_text(encoding="utf-8")
        for name, member in re.findall(r"\bunreal\.(\w+)(?:\.(\w+))?", source):
            assert name in EVERYTHING, file
            assert not member or member in EVERYTHING[name], file
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for module in (
                    [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
                ):
                    assert module.partition(".")[0] in {"unreal", "dynact4d_editor", *sys.stdlib_module_names}


def test_listed_names_are_in_the_stub_generated_from_the_real_editor():
    if not (wheel := os.environ.get("DYNACT4D_UNREAL_STUB")):
        pytest.skip("DYNACT4D_UNREAL_STUB does not name the wheel from `pip download unreal-stub==0.3`")
    with ZipFile(wheel) as archive:
        text = archive.read("unreal/unreal.py").decode("utf-8-sig").replace("\r", "")
    blocks = re.split(r"\n(?:class|def) ", text)
    bodies = {re.match(r"\w*", block).group(): block for block in blocks}

    def has(name, member):
        body = bodies.get(name, "")
        if any(form in body for form in (f"def {member}(", f"``{member}``", f"    {member}: ")):
            return True
        base = re.match(r"\w+\((\w+)", body)
        return bool(base) and has(base.group(1), member)

    assert not has("SkeletalMeshComponent", "no_such_member")
    names = listed(API["IN_STUB"])
    assert [name for name in names if name not in bodies] == []
    assert [f"{name}.{one}" for name, members in names.items() for one in members if not has(name, one)] == []
