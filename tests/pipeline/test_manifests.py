from collections import Counter

import numpy as np
import pytest
from projects import camera, write_manifest
from scenes import QUAD_FACES, quad

from dynact4d import InputError
from dynact4d.manifest.load import load_manifest
from dynact4d.manifest.rigs import place_cameras
from dynact4d.pipeline.recipes import take_settings

PERSON = """\
name: example
resolution: [640, 360]
fps: 60
takes:
  - id: twirl
    character: c01
    garment: long_dress
    action: walk
    environment: studio
    seconds: 0.5
    cameras: {ring: 8}
"""


def load_text(folder, text):
    path = folder / "my manifést.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_manifest(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("garment:", "garmnet:", r"takes\[0\]: unknown key 'garmnet'; did you mean 'garment'"),
        ("long_dress", "long_dres", r"takes\[0\].garment: .*'long_dres'; did you mean 'long_dress'"),
        ("studio", "stduio", r"takes\[0\].environment.*'stduio'; did you mean 'studio'"),
        ("ring", "rign", r"takes\[0\].cameras: unknown key 'rign'; did you mean 'ring'"),
        ("fps: 60", "fps: fast", "fps: .*found 'fast'"),
        ("fps: 60", "fps: .nan", "fps: .*found '.nan'"),
        ("fps: 60", "fps: 60\nfps: 30", "line 4: the key 'fps' is given twice"),
        ("640", "99999", r"resolution\[0\]: .*16384, found 99999"),
        ("0.5", "1e9", "take 'twirl': .* a take has 1 to 200,000"),
        ("    seconds: 0.5\n", "", "needs `seconds`"),
        ("    garment", "\tgarment", "line 7: .* has a tab"),
        *(
            (("twirl", name, "cannot be an id"))
            for name in ["../up", "/root", "a/b", "'C:\\x'", "con", "'..'", "''"]
        ),
    ],
)
def test_an_error_names_the_file_the_key_and_the_value(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"my manifést.yaml.*{message}"):
        load_text(tmp_path, PERSON.replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        PERSON.replace("\n", "\r\n").encode("utf-8-sig"),
        PERSON.encode("utf-16"),
        PERSON.replace("[640, 360]", "640x360").replace("0.5", "5e-1").replace(": 60", ": 60.0"),
        PERSON.replace(": ", ":\t").replace("\n", " \n"),
    ],
)
def test_a_manifest_as_people_save_it_means_the_same(tmp_path, text):
    clean, saved = load_text(tmp_path, PERSON), load_text(tmp_path, text)
    assert take_settings(saved, saved.takes[0]) == take_settings(clean, clean.takes[0])


@pytest.mark.parametrize("name", ["007", "no", "1.10", "2027-01-02", "1e3", "Zoë 2"])
def test_an_id_stays_as_it_was_typed(tmp_path, name):
    assert load_text(tmp_path, PERSON.replace("twirl", name)).takes[0].id == name


BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{k}: &a{k} [{f'*a{k - 1}, ' * 9}]\n" for k in range(1, 12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n" + "- " * 40 + "x", "nested deeper"),
        ("[" * 100_000, "nest"),
        (BOMB, "more than the limit"),
        ("a: &a [*a]", "contains itself"),
        ("", "is a mapping"),
    ],
    ids=["deep", "very deep", "aliases", "cycle", "empty"],
)
def test_yaml_past_the_limits_is_refused_before_it_is_built(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, text)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"verts": np.zeros((2, 4, 3))}, "no array 'vertices'.*'verts'"),
        ({"vertices": np.zeros((4, 3))}, r"\(T, V, 3\), found float64 \(4, 3\)"),
        ({"vertices": np.zeros((2, 4, 3)), "joints": np.zeros((2, 17, 3))}, r"joints .*\(2, 24, 3\)"),
        ({"vertices": np.zeros((2, 4, 3), object)}, "must be numbers"),
    ],
)
def test_a_bad_surface_is_named(tmp_path, arrays, message):
    path = write_manifest(tmp_path)
    np.savez(tmp_path / "a.npz", faces=QUAD_FACES, **arrays)
    with pytest.raises(InputError, match=f"a.npz: .*{message}"):
        load_manifest(path)


@pytest.mark.parametrize(
    ("poses", "message"),
    [
        (np.tile(np.eye(4), (5, 1, 1)), "5 poses for 6 frames"),
        (np.diag([2, 2, 2, 1]), "scales or shears"),
        (np.diag([1, -1, 1, 1]), "mirrors"),
        (np.transpose(camera(shift=1)["camera_from_world"]), "transposed"),
    ],
)
def test_a_bad_camera_pose_is_named(tmp_path, poses, message):
    np.save(tmp_path / "pose.npy", poses)
    with pytest.raises(InputError, match=message):
        load_manifest(write_manifest(tmp_path, cameras=[camera() | {"camera_from_world": "pose.npy"}]))


def test_ids_that_differ_only_in_case_are_refused(tmp_path):
    with pytest.raises(InputError, match="'A' is used twice"):
        load_manifest(write_manifest(tmp_path, takes=("a", "A")))


@pytest.mark.parametrize("resolution", ["[640, 360]", "[360, 640]"])
def test_every_rig_keeps_a_travelling_subject_in_view(tmp_path, resolution):
    rig = "ring: 8, orbit: 2, handheld: 2, random: 4"
    text = PERSON.replace("ring: 8", rig).replace("[640, 360]", resolution).replace("0.5", "5")
    angle = np.linspace(0, 6, 300)
    centres = np.stack([2 * np.cos(angle), np.sin(angle), 1 + 0 * angle], 1)
    cameras = place_cameras(
        load_text(tmp_path, text).takes[0], centres[:, None] + [[-0.6, -0.6, -1], [0.6, 0.6, 1]]
    )
    assert [path.fixed for path in cameras.values()] == [True] * 8 + [False] * 4 + [True] * 4
    box = np.vstack([quad(-0.6, -0.6, 0.6, 0.6, z) for z in (-1, 1)])
    for path in cameras.values():
        xy = np.array([path.at(i).project(path.at(i).to_camera(box + centres[i])) for i in range(300)])
        assert (xy > 0).all() and (xy < (path.width, path.height)).all()
        assert np.hypot(*path.at(150).position[:2]) < 7 and 0.5 < path.at(150).position[2] < 3


def test_the_benchmark_is_balanced_and_no_two_takes_play_a_clip_alike():
    manifest = load_manifest("dynact4d")
    takes = manifest.takes
    assert (manifest.name, manifest.version, manifest.store) == ("dynact4d-open", "1", "compact")
    assert (len(manifest.sequences), sum(8 * take.frames for take in takes)) == (800, 720_000)
    for key in ("character", "garment", "action"):
        assert list(Counter(take.attributes[key] for take in takes).values()) == [10] * 10
    assert sorted(Counter(take.environment.name for take in takes).values()) == [33, 33, 34]
    assert len({(take.character.label, take.garment.label) for take in takes}) == 100
    for key in ("start", "tempo"):
        assert (
            len({(take.action.clip, take.action.frames, getattr(take.action, key)) for take in takes}) == 100
        )
    assert takes[99].id == "099-c10-robe-run"


def test_small_covers_every_character_garment_and_action_of_the_benchmark():
    whole, small = {take.id: take for take in load_manifest("dynact4d").takes}, load_manifest("small")
    assert len(small.sequences) == 20 and {take.frames for take in small.takes} == {240}
    assert all(take.action == whole[take.id].action for take in small.takes)
    assert all(
        len({take.attributes[key] for take in small.takes}) == 10
        for key in ("character", "garment", "action")
    )


def test_training_shares_nothing_with_the_benchmark_and_validation_has_its_own_clips():
    def traits(takes):
        found = set()
        bounds = np.array([[[-0.5, -0.5, 0], [0.5, 0.5, 1.8]]] * 2)
        for take in takes:
            parts = (take.garment.top, take.garment.trousers, take.garment.skirt, take.garment.coat)
            found |= {take.character.replace(name=None, seed=0), take.environment, take.action.clip}
            found |= {part for part in parts if part}
            found |= {path.at(0).position.round(2).tobytes() for path in place_cameras(take, bounds).values()}
        return found

    benchmark, takes = load_manifest("dynact4d").takes, load_manifest("train").takes
    assert not traits(benchmark) & traits(takes)
    assert {take.environment.name for take in takes} == {"random"}
    train, val = (
        [take.action for take in takes if take.id.startswith(prefix)] for prefix in ("train-", "val-")
    )
    assert val and all(action.file for action in val) and len(train) + len(val) == len(takes)
    performers = [
        {a.skeleton.file for a in group if a.skeleton}
        for group in (train, val, [t.action for t in benchmark])
    ]
    assert len(set.union(*performers)) == sum(map(len, performers))
