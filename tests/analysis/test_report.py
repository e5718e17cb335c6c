import shutil
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from bets_cli.analysis.report import network, write_report
from bets_cli.analysis.report.drawing import draw_network


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium is on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Open a copy of a report, alone in a folder. It must ask for no other file, and log no error."""
    page, copy = browser.new_page(offline=True), tmp_path / "copied.html"
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))

    def visit(report):
        page.goto(shutil.copy(report, copy).as_uri())
        return page

    yield visit
    page.close()
    assert requests == [copy.as_uri()]
    assert not complaints


def column(page, heading):
    place = page.locator("#edge-table th").all_inner_texts().index(heading) + 1
    return page.locator(f"#edge-table td:nth-child({place})").all_inner_texts()


def listed(page):
    return list(zip(column(page, "Regulator"), column(page, "Target"), strict=True))


def pairs(edges):
    return list(zip(edges["regulator"][:20], edges["target"][:20], strict=True))


@pytest.mark.browser
def test_a_real_run_has_every_part(open_page, fitted):
    page, edges = open_page(fitted.run / "report.html"), fitted.edges.query("significant")
    assert page.inner_text("h1") == f"{len(edges)} regulatory edges among 30 genes"
    assert page.locator("svg.chart").count() == 4
    assert page.locator("#tuning .chosen").count() == 1
    assert page.locator("#drawing > .edge.down").count() == (edges["sign"][:70] < 0).sum()
    targets = page.locator("#regulator-table td.number").all_inner_texts()
    assert list(map(int, targets)) == edges["regulator"].value_counts().tolist()[:10]
    assert f"{len(edges)} at FDR 0.2" in page.inner_text("#evidence")
    assert "30 bootstrap samples" in page.inner_text("blockquote")
    assert "Lu et al." in page.inner_text(".citations")


@pytest.mark.browser
def test_search_sort_and_paging(open_page, fitted):
    page, edges = open_page(fitted.run / "report.html"), fitted.edges.query("significant")
    assert listed(page) == pairs(edges)
    page.click("#next")
    assert listed(page) == pairs(edges[20:])
    page.click("#edge-table th >> text=Coefficient")
    assert listed(page) == pairs(edges.sort_values("coefficient", ascending=False))
    page.click("#edge-table th >> text=Coefficient")
    assert listed(page) == pairs(edges.sort_values("coefficient"))
    page.click("#edge-table th >> text=Target")
    assert column(page, "Target") == sorted(edges["target"], key=lambda name: int(name[1:]))[:20]
    page.click("#edge-table th >> text=Rank")

    page.uncheck("#significant")
    page.fill("#search", "g1")
    assert listed(page) == pairs(fitted.edges.query("regulator == 'G1' or target == 'G1'"))
    page.select_option("#role", "target")
    assert listed(page) == pairs(fitted.edges.query("target == 'G1'"))
    regulator, target = edges.iloc[0, :2]
    page.fill("#search", f"{target} {regulator}")
    assert listed(page) == [(regulator, target)]
    page.fill("#search", "nothing")
    assert page.inner_text("#shown") == "No edge matches"
    page.click(f"#drawing [data-gene={regulator}]")
    assert listed(page) == pairs(fitted.edges.query("regulator == @regulator or target == @regulator"))


@pytest.mark.browser
def test_names_stay_text(open_page, awkward_run, awkward_genes):
    page = open_page(write_report(awkward_run))
    assert column(page, "Regulator") == awkward_genes
    assert page.locator("#regulator-table .gene").all_inner_texts() == awkward_genes
    assert page.locator(".node title").all_text_contents() == awkward_genes
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    page.fill("#search", awkward_genes[3])
    assert len(listed(page)) == 2


@pytest.mark.browser
@pytest.mark.parametrize("ranked", [0, 1, 12])
def test_with_no_significant_edge_it_shows_the_ranking(open_page, make_run, ranked):
    ranking = list(permutations("abcd", 2))[:ranked]
    run = make_run(ranking, "abcd", significant=False, q_value=1.0, sign=0, coefficient=np.nan, lag=0)
    page = open_page(write_report(run))
    assert page.inner_text("h1").startswith("No edge is significant")
    assert listed(page) == ranking
    assert page.locator("#drawing > .edge.weak").count() == min(ranked, 4)
    assert "Coefficient" not in page.inner_text("#edge-table")


@pytest.mark.browser
def test_a_cut_table_says_so_and_symbols_are_searchable(bets, open_page, make_run, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "MAX_TABLE_ROWS", 5)
    run = make_run(list(permutations(["E1", "E2", "E3", "E4"], 2)), ["E1", "E2", "E3", "E4"])
    (tmp_path / "map.tsv").write_text("id\tsymbol\nE4\tFOS\n")
    bets("report", run, "--symbols", tmp_path / "map.tsv")
    page = open_page(run / "report.html")
    assert "Only the best 5 of 12 edges" in page.inner_text("#edges")
    for name in ("fos", "E4"):
        page.fill("#search", name)
        assert listed(page) == [("E1", "FOS")]


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(list(permutations(range(25), 2))), min_size=1, unique=True), st.integers(1, 30)
)
def test_names_in_the_drawing_never_overlap(ends, letters):
    rows = pd.DataFrame(ends, columns=["regulator", "target"]).assign(sign=1, significant=True)
    drawing = draw_network(rows, pd.Index([str(gene).rjust(letters, "X") for gene in range(25)]))
    for first, second in combinations(drawing["nodes"], 2):
        assert (abs(first["centre"] - second["centre"]) >= (first["size"] + second["size"]) / 2).any()
    for node in drawing["nodes"]:
        assert (abs(node["centre"] - drawing["extent"] / 2) <= (drawing["extent"] - node["size"]) / 2).all()
