import csv
import json
import re
from pathlib import Path

import pytest
from browser import chromium
from markdown_it import MarkdownIt
from scoring_helpers import score

from dynact4d.base.errors import InputError
from dynact4d.scoring.comparison import differences
from dynact4d.scoring.documents import as_csv, as_latex, as_markdown
from dynact4d.scoring.leaderboard import leaderboard
from dynact4d.scoring.report import report
from dynact4d.scoring.result import Result, load_result, load_results

NAME = r"=1+1 <img src=x onerror=alert(1)> | *é* [a](b) $x^2$ \input{z} 50% & {{ 7 }}"


def changed(result, *, card=None, **fields):
    method = result.method.model_copy(update=card or {})
    return Result(
        **{name: getattr(result, name) for name in Result.model_fields} | {"method": method} | fields
    )


@pytest.fixture(scope="module")
def results(toy_dataset):
    return {name: score(toy_dataset, method=f"oracle-{name}") for name in ("truth", "rigid", "2d")}


def rankings(results):
    """The methods of each flow table, in order, without the no-motion row that each must end with."""
    tables = [table for table in leaderboard(results).tables if table.title.startswith("Flow")]
    assert all(table.rows[-1][1] == "no motion" for table in tables)
    return sorted([row[1] for row in table.rows[:-1]] for table in tables)


def test_ranking_is_by_nepe(results):
    expected = sorted(results.values(), key=lambda result: result.figures["nepe"].value)
    assert rankings(reversed(results.values())) == [[result.method.method for result in expected]]


@pytest.mark.parametrize(
    "change",
    [
        lambda _: {"stride": 4},
        lambda _: {"protocol": "lite"},
        lambda _: {"scale_aligned": True},
        lambda _: {"card": {"track": "trained"}},
        lambda _: {"card": {"flow_frame": "camera_to_camera"}},
        lambda one: {"benchmark": one.benchmark.replace(version="2")},
        lambda one: {"sequences": dict(list(one.sequences.items())[1:])},
        lambda one: {"sequences": {name: kept.replace(digest="x") for name, kept in one.sequences.items()}},
    ],
)
def test_results_that_are_not_comparable_never_share_a_ranking(results, change):
    other = changed(results["rigid"], **change(results["rigid"]))
    assert rankings([results["truth"], other]) == [["oracle-rigid"], ["oracle-truth"]]
    if other.method.track != "trained":
        with pytest.raises(InputError, match=r"not comparable|share no task"):
            differences(results["truth"], other)


def test_missing_frames_earns_no_rank_for_depth(results):
    truth = results["truth"]
    lazy = changed(truth, sequences={name: kept.replace(missed=3) for name, kept in truth.sequences.items()})
    (depth,) = (table for table in leaderboard([lazy, truth]).tables if table.title.startswith("Depth"))
    assert [row[0].value for row in depth.rows] == [1, None]


def test_compare(results, cli, tmp_path):
    for name in ("truth", "2d"):
        results[name].save(tmp_path / f"{name}.json")
    output = cli(
        "compare", tmp_path / "2d.json", tmp_path / "truth.json", "--report", tmp_path / "c.csv"
    ).output
    assert re.search(r"^EPE mm .* B$", output, re.MULTILINE)
    rows = {row["metric"]: row for row in csv.DictReader((tmp_path / "c.csv").read_text().splitlines())}
    assert float(rows["nepe"]["value"]) == pytest.approx(results["2d"].figures["nepe"].value)


def test_a_stored_result_is_rescored_from_its_sums(results, tmp_path):
    path = tmp_path / "r.json"
    results["rigid"].save(path)
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content | {"flow": {"nepe": 0}}), encoding="utf-8-sig")
    assert load_result(path).summary() == results["rigid"].summary()
    for change, words in [
        ({"format": 2}, "newer"),
        ({"format": None}, "not a result"),
        ({"stride": 0}, "stride"),
    ]:
        path.write_text(json.dumps(content | change))
        with pytest.raises(InputError, match=words):
            load_result(path)


@pytest.mark.parametrize("build", [report, lambda result: leaderboard([result])])
def test_a_name_stays_text_in_markdown_latex_and_csv(results, build):
    document = build(changed(results["rigid"], card={"method": NAME}))
    inline = [
        token.children
        for token in MarkdownIt().enable("table").parse(as_markdown(document))
        if token.children
    ]
    assert {child.type for children in inline for child in children} == {"text"}
    assert NAME in [children[0].content for children in inline]

    latex = as_latex(document)
    assert r"\$x\textasciicircum{}2\$ \textbackslash{}input\{z\} 50\% \& \{\{ 7 \}\}" in latex
    assert not re.search(r"(?<!\\)%", latex.partition("\n")[2])

    rows = list(csv.DictReader(as_csv(document).splitlines()))
    assert (rows[0]["method"], rows[0]["metric"]) == (f"'{NAME}", "nepe")
    assert float(rows[0]["value"]) == results["rigid"].figures["nepe"].value


def test_the_pages_in_a_browser(results, cli, tmp_path):
    named = {**results, "rigid": changed(results["rigid"], card={"method": NAME})}
    for name, result in named.items():
        result.save(tmp_path / f"{name}.json")
    cli("leaderboard", tmp_path, "--out", tmp_path / "board.html")
    cli("merge", tmp_path / "rigid.json", "--report", tmp_path / "report.html")
    with chromium() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("h1").inner_text() == NAME
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 100)") == [True, True]
        assert {"By covering", "By visibility", "By camera"} <= set(page.locator("h2").all_inner_texts())

        page.goto((tmp_path / "board.html").as_uri())
        assert page.locator("img").count() == 0
        assert page.locator("h2").last.inner_text().startswith("Measured on other data")
        assert NAME in page.locator("td").all_inner_texts()
        table = page.locator("table").last
        for reverse in (False, True):
            table.get_by_role("button", name=re.compile("^EPE mm")).click()
            figures = [float(text) for text in table.locator("td:nth-child(2)").all_inner_texts()]
            assert figures == sorted(figures, reverse=reverse)
        assert not page.errors
        assert len([url for url in requests if not url.startswith("data:")]) == 2


def test_the_published_leaderboard_follows_from_the_published_results():
    folder = Path(__file__).parents[2] / "eval"
    results = load_results([folder / "results"])
    assert as_markdown(leaderboard(results)) == (folder / "leaderboard.md").read_text(encoding="utf-8")
    assert len({result.content_hash for result in results if result.complete}) == 1
