import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from dynact4d.actors.actor import build_actor
from dynact4d.actors.figure import build_figure
from dynact4d.actors.mhclo import companions, load_outfit
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.base.errors import InputError
from dynact4d.geometry.mesh import COVERINGS

FILES = {
    "patch.mhclo": """# A patch by Zoë
basemesh hm08
obj_file my patch.obj
z_scale 962 5320 2.0
verts 0
material patch.mhmat
100
100 200 300 0.5 0.25 0.25 0 0 0
100 200 300 1 0 0 0.1 0.2 0.3
400
delete_verts
0 - 2000 2500
""",
    "my patch.obj": "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0.25\nf 1/1 2/2 -2/-1 4/1\n",
    "patch.mhmat": "// red\ndiffuseColor 1 0.5 0\ndiffuseTexture C:\\Users\\zoë\\cloth.png\n",
}


def write(folder, edit=lambda text: text):
    for name, text in FILES.items():
        (folder / name).write_bytes(edit(text).encode())
    Image.new("RGBA", (4, 2), (200, 200, 200, 0)).save(folder / "cloth.png")
    return folder / "patch.mhclo"


@pytest.mark.parametrize(
    "edit",
    [str, lambda text: "\ufeff" + text.replace("\n", " \r\n").replace(" 0", "\t0")],
    ids=["clean", "windows"],
)
def test_an_outfit_is_tied_to_the_body(tmp_path, heavy_body, edit):
    outfit, v = load_outfit(write(tmp_path, edit), heavy_body), heavy_body.vertices
    depth = abs(v[962, 1] - v[5320, 1]) / 0.2
    expected = [v[100], v[100] / 2 + v[200] / 4 + v[300] / 4, v[100] + [0.01, -0.03 * depth, 0.02], v[400]]
    assert outfit.vertices == pytest.approx(np.array(expected))
    assert outfit.weights[0] == pytest.approx(heavy_body.weights[100])
    assert outfit.faces.tolist() == [[0, 1, 2], [0, 2, 3]]
    assert outfit.look.uv[0].tolist() == [[0, 1], [1, 0.75], [1, 0.75]]
    assert outfit.look.materials[0].texture[0, 0].tolist() == [200, 100, 0]
    assert np.array_equal(outfit.hides, np.isin(heavy_body.faces, [*range(2001), 2500]).all(axis=1))


def test_an_edited_outfit_is_read_again(tmp_path, heavy_body):
    garment = GarmentSpec(file=write(tmp_path))
    before = build_actor(heavy_body.character, garment).look.materials[-1].texture[0, 0]
    write(tmp_path, lambda text: text.replace("1 0.5 0", "0 0 1"))
    after = build_actor(heavy_body.character, garment).look.materials[-1].texture[0, 0]
    assert (before.tolist(), after.tolist()) == ([200, 100, 0], [0, 0, 200])


def test_an_outfit_lists_the_files_it_is_read_with(tmp_path):
    assert [file.name for file in companions(write(tmp_path))] == ["my patch.obj", "patch.mhmat", "cloth.png"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hm08", "alpha7", "patch.mhclo.*alpha7"),
        ("obj_file my", "obj_file your", "patch.mhclo.*your patch.obj"),
        ("verts 0", "", "patch.mhclo.*not a MakeHuman outfit"),
        ("\n400", "", "fits 3 vertices.*has 4"),
        ("\n400", "\n40000", "patch.mhclo.*does not fit"),
        ("\n400", "\n400 1", "line 10.*found 2"),
        ("0.1 0.2", "0,1 0,2", "line 9"),
        ("0.1 0.2", "nan 0.2", "patch.mhclo.*finite"),
        ("100 200 300 1", "100 -200 300 1", "patch.mhclo.*does not fit"),
        ("5320 2.0", "5320 0", "patch.mhclo.*does not fit"),
        ("4/1", "9/1", "my patch.obj.*vertex"),
        ("v 1 1 0", "v 1 1", "my patch.obj"),
        ("cloth.png", "patch.mhmat", "patch.mhmat.*cannot read"),
        ("cloth.png", "silk.png", "patch.mhmat.*silk.png"),
    ],
)
def test_a_broken_outfit_is_refused(tmp_path, heavy_body, old, new, message):
    with pytest.raises(InputError, match=message):
        load_outfit(write(tmp_path, lambda text: text.replace(old, new)), heavy_body)


@pytest.mark.parametrize(
    "name", ["female_elegantsuit01", "male_casualsuit03", "male_elegantsuit01", "shoes04"]
)
def test_makehumans_own_outfits_fit(shared, heavy_body, name):
    outfit = load_outfit(shared / "assets/makehuman/clothes" / name / f"{name}.mhclo", heavy_body)
    assert np.median(KDTree(heavy_body.vertices).query(outfit.vertices)[0]) < 0.025
    assert outfit.hides.sum() > 2000
    assert not outfit.hides[
        heavy_body.vertices[heavy_body.faces[:, 0], 2] > heavy_body.joint("head")[2]
    ].any()
    has_own_shoes = COVERINGS.index("shoes") in build_figure(heavy_body, [outfit]).coverings
    assert has_own_shoes == (name != "shoes04")
