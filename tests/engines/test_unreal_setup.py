"""Finding the editor, installing the plugin, `doctor`, and the shipped manifest."""

import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from unreal_project import ASSETS, StandIn

from dynact4d.base.errors import InputError
from dynact4d.engines.unreal.editor import find_editor
from dynact4d.engines.unreal.job import ShootJob
from dynact4d.manifest.load import load_manifest

WINDOWS, LINUX = "Engine/Binaries/Win64/UnrealEditor-Cmd.exe", "Engine/Binaries/Linux/UnrealEditor"
MAC = "Engine/Binaries/Mac/UnrealEditor.app/Contents/MacOS/UnrealEditor"
BUILD_ID = "0A1B2C3D-0000-4000-8000-00000000ABCD"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    for variable in ("PROGRAMDATA", "PROGRAMFILES", "PATH"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.delenv("DYNACT4D_UNREAL_EDITOR", raising=False)
    return tmp_path


@pytest.fixture
def standin(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return StandIn(tmp_path, monkeypatch)


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def engine_at(root, binary, minor):
    write(root / "Engine/Build/Build.version", json.dumps({"MajorVersion": 5, "MinorVersion": minor}))
    return write(root / binary)


def test_windows_finds_the_version_that_the_project_uses(home):
    usual, moved = (
        engine_at(home / "Epic Games/UE_5.7", WINDOWS, 7),
        engine_at(home / "Jeux/UE_5.6", WINDOWS, 6),
    )
    listing = {"InstallationList": [{"AppName": "UE_5.6", "InstallLocation": str(home / "Jeux/UE_5.6")}]}
    write(home / "Epic/UnrealEngineLauncher/LauncherInstalled.dat", json.dumps(listing))
    assert (find_editor("5.6", "win32"), find_editor("5.7", "win32")) == (moved, usual)
    with pytest.raises(InputError, match=r"'5\.5'.*found 5\.6 in .*5\.7 in .*DYNACT4D_UNREAL_EDITOR"):
        find_editor("5.5", "win32")


@pytest.mark.parametrize(
    ("platform", "settings", "binary"),
    [("linux", ".config", LINUX), ("darwin", "Library/Application Support", MAC)],
)
def test_a_build_is_found_by_its_id(home, platform, settings, binary):
    editor = engine_at(home / "src/engine é", binary, 6)
    write(
        home / settings / "Epic/UnrealEngine/Install.ini",
        f"[Installations]\r\n{BUILD_ID}={home}/src/engine é\r\n",
    )
    assert find_editor(f"{{{BUILD_ID}}}", platform) == editor


def test_the_variable_names_an_engine_or_its_executable(home, monkeypatch):
    unzipped, named = engine_at(home / "Linux_Unreal_Engine_5.6.1", LINUX, 6), engine_at(home / "x", LINUX, 5)
    assert find_editor("5.6", "linux") == unzipped
    for value in (home / "x", named):
        monkeypatch.setenv("DYNACT4D_UNREAL_EDITOR", str(value))
        assert find_editor("5.6", "linux") == named


def test_installing_keeps_a_changed_plugin_and_leaves_the_project_file_alone(tmp_path, cli):
    assert "expected a .uproject" in cli("install-plugin", tmp_path, code=1).output
    project, plugin = write(tmp_path / "Game.uproject", "{}"), tmp_path / "Plugins/DynAct4D"
    cli("install-plugin", project)
    assert "kept" not in cli("install-plugin", tmp_path).output
    write(plugin / "Content/Python/init_unreal.py", "my fix")
    assert "kept" in cli("install-plugin", tmp_path).output
    assert (
        tmp_path / "Saved/DynAct4D/replaced-plugin-1/Content/Python/init_unreal.py"
    ).read_text() == "my fix"
    assert "menu.register()" in (plugin / "Content/Python/init_unreal.py").read_text()
    assert project.read_text() == "{}"


def test_doctor_renders_five_frames_and_writes_its_report(standin, cli):
    output = cli("doctor", "--engine", "unreal", "--manifest", standin.manifest(seconds=9)).output
    assert "rendered 5 frames of one with Unreal Engine 5.6" in output
    assert "depth gate passed" in output
    text, _, report = output.rstrip().rpartition("This report is in ")
    assert Path(report).read_text(encoding="utf-8") == text
    assert Path(report).with_name("frame.png").is_file()


def test_doctor_lists_all_that_is_missing(standin, cli):
    assets = {path: kind for path, kind in ASSETS.items() if "Skirt" not in path}
    standin.configure(
        assets=assets,
        disabled=["GeometryScripting"],
        without=["SkeletalMeshComponent.get_skeletal_mesh_asset", "FbxFactory"],
    )
    output = cli("doctor", "--engine", "unreal", "--manifest", standin.manifest(action="jump"), code=1).output
    listed = [line.strip() for line in output.splitlines()]
    assert {
        "GeometryScripting",
        "FbxFactory",
        "SkeletalMeshComponent.get_skeletal_mesh_asset",
        "/Game/Wardrobe/Ada/Skirt",
        "jump.fbx",
    } <= set(listed)
    assert "no take has all of its assets" in output


@pytest.mark.parametrize(
    ("fault", "message"), [("late", "one frame late"), ("crash_at_start", "Fatal error!")]
)
def test_doctor_reports_a_fault_with_the_editors_log(standin, cli, fault, message):
    standin.configure(faults=[fault])
    output = cli("doctor", "--engine", "unreal", "--manifest", standin.manifest(), code=1).output
    assert message in output
    assert output.count("LogInit: stand-in editor") == 1


def test_doctor_says_what_to_set_first(standin, cli):
    assert "Set DYNACT4D_UNREAL_PROJECT" in cli("doctor", "--engine", "unreal", code=1).output


def test_the_shipped_manifest_is_the_papers_benchmark(tmp_path, cli):
    plan = tmp_path / "plan.json"
    cli(
        "render",
        "--manifest",
        "manifests/dynact4d-unreal.yaml",
        "--out",
        tmp_path,
        "--dry-run",
        "--json",
        plan,
    )
    assert [json.loads(plan.read_text())[key] for key in ("sequences", "frames")] == [800, 720_000]
    jobs = [ShootJob.of(take) for take in load_manifest("dynact4d-unreal").takes]
    assert list(Counter(job.character for job in jobs).values()) == [10] * 10
    assert list(Counter(job.files[1].file for job in jobs).values()) == [10] * 10
    assert len({job.level.map for job in jobs}) == 3
    assert "/Game/Wardrobe/Ada/Jeans" in {path for job in jobs for path in job.content_paths}
