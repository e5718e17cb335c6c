"""The same data, however it is laid out and saved."""

import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from bets_cli import infer
from bets_cli.data import store
from bets_cli.data.prepare import input_files, prepare
from bets_cli.data.settings import DataSettings
from tests.data.courses import design, first_gene, sample_sheet, says

GENES = ["NA", "1-Mar", "007", "TNF-α", "rep", "nan", "1e5", "HLA A"]  # noqa: RUF001


@st.composite
def experiments(draw):
    times = sorted(draw(st.sets(st.sampled_from([0, 0.5, 1, 2, 4, 10, 24, 120]), min_size=4, max_size=6)))
    sheet = sample_sheet(["all"], draw(st.integers(1, 3)), times)
    genes = [*draw(st.permutations(GENES))[: draw(st.integers(2, 5))], "ACTB"]
    random = np.random.default_rng(draw(st.integers(0, 99)))
    values = random.lognormal(draw(st.integers(-3, 8)), 1, (len(genes), len(sheet)))
    return pd.DataFrame(values.round(8), pd.Index(genes, name="gene"), sheet.index), sheet, random


def layouts(table, sheet, random, folder):
    """Settings that name the experiment in each layout."""

    def save(name, frame, **options):
        frame.to_csv(folder / name, **options)
        return folder / name

    shuffled = table.iloc[:, random.permutation(len(sheet))]
    samples = save("sheet.csv", sheet.iloc[random.permutation(len(sheet))])
    long = shuffled.T.stack().rename("value").reset_index().join(sheet, on="sample")
    long.to_parquet(folder / "long.parquet")
    timed = table.set_axis(sheet["time"], axis=1)
    replicates = [
        save(f"{name}.txt", timed.loc[:, (sheet["replicate"] == name).to_numpy()], sep="\t")
        for name in sheet["replicate"].unique()
    ]
    (folder / "list.txt").write_text("\n".join(path.name for path in replicates))
    return [
        {"input": save("wide.tsv.gz", shuffled, sep="\t"), "samples": samples},
        {"input": save("german.csv", shuffled, sep=";", decimal=","), "samples": samples},
        {"input": save("r.txt", shuffled, sep=" ", index_label=False), "samples": samples},
        {"input": save("transposed.csv", shuffled.T), "samples": samples},
        {"input": save("named.csv", shuffled), "sample_pattern": r"_(?P<replicate>r\d)_(?P<time>.+)"},
        {"input": save("header.csv", timed.sort_index(axis=1, kind="stable"))},
        {"input": save("dream.tsv", timed.T, sep="\t")},
        {"input": save("long.csv", long.drop(columns="sample"), index=False)},
        {"input": save("bare.csv", long[["gene", "sample", "value"]], index=False), "samples": samples},
        {"input": folder / "long.parquet"},
        {"input": replicates},
        {"input": folder / "list.txt"},
    ]


@settings(max_examples=12)
@given(experiments())
def test_every_layout_gives_the_same_course(tmp_path_factory, experiment):
    table, sheet, _ = experiment
    for options in layouts(*experiment, tmp_path_factory.mktemp("layouts")):
        course = prepare(DataSettings(transform="none", **options), 2).course
        assert course.genes == tuple(table.index), options
        assert np.concatenate([series.times for series in course.series]).tolist() == sheet["time"].tolist()
        assert len(course.series) == sheet["replicate"].nunique()
        np.testing.assert_array_equal(course.stacked(), table.T, err_msg=str(options))


@settings(max_examples=2)
@given(experiments().filter(lambda experiment: len(experiment[1]) > 9))
def test_every_layout_gives_the_same_network(tmp_path_factory, experiment):
    options = {"bootstraps": 5, "lag": 1, "workers": 1}
    expected = infer(*experiment[:2], **options)
    assert expected["score"].nunique() > 1
    for layout in layouts(*experiment, tmp_path_factory.mktemp("networks")):
        pd.testing.assert_frame_equal(infer(layout.pop("input"), **layout, **options), expected)


SHEET = sample_sheet(["mut", "wt"], 2, [0, 30, 60])
TABLE = pd.DataFrame(
    np.arange(36.0).reshape(3, 12) ** 2, pd.Index(["NA", "007", "é"], name="gene"), SHEET.index
)


def assert_is_the_table(prepared):
    assert prepared.course.genes == tuple(TABLE.index)
    assert [name for _, name, _ in design(prepared)] == ["mut_r1", "mut_r2", "wt_r1", "wt_r2"]
    np.testing.assert_array_equal(prepared.course.stacked(), TABLE.T)


SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "semicolons": lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "aligned": lambda text: text.replace(",", "    ").replace("\n", "\n  "),
    "title": lambda text: "Heat shock, May 2020\n\n" + text,
    "padded title": lambda text: "Heat shock" + "," * text.split()[0].count(",") + "\n" + text,
    "comments": lambda text: "# made by, say, R\n#" + text + "# end\n",
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "trailing commas": lambda text: text.replace("\n", ",,\n"),
    "margin": lambda text: "," + text.replace("\n", "\n,"),
    "note": lambda text: text + "\nExported by the core facility\n",
    "totals": lambda text: text + "Total" + ",9" * text.split()[0].count(",") + "\n",
    "quotes": lambda text: "\n".join('"' + line.replace(",", '","') + '"' for line in text.split()),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_ways_of_saving(read, saving):
    assert_is_the_table(read(SAVINGS[saving](TABLE.to_csv()), samples=SAVINGS[saving](SHEET.to_csv())))


def test_letter_case_and_spelling_of_the_sheet(read):
    sheet = SHEET.to_csv().replace("condition,replicate,time", "Genotype,Rep,Time (min)")
    prepared = read(TABLE.to_csv(), samples=sheet.replace("wt_r1_0,wt,r1", "WT_R1_0,WT,R1"))
    assert_is_the_table(prepared)
    assert prepared.course.time_unit == "min"


def test_row_numbers_from_r(read):
    assert_is_the_table(read(TABLE.reset_index().to_csv(), samples=SHEET.reset_index().to_csv()))


def test_feature_counts(read):
    annotation = pd.DataFrame(
        {"Chr": "1;1", "Start": "5;90", "End": 99, "Strand": "+", "Length": 7}, TABLE.index
    )
    table = annotation.join(TABLE.add_prefix("/bams/").add_suffix(".sorted.bam")).rename_axis("Geneid")
    text = '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a"\n' + table.to_csv(sep="\t")
    prepared = read(text + "__no_feature" + "\t5" * 17 + "\n", samples=SHEET.to_csv())
    assert_is_the_table(prepared)
    assert says(prepared, "Chr, Start, End, Strand, Length") and says(prepared, "__no_feature")


def test_geo_series_matrix(read, write):
    def row(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n"

    head = '!Series_title\t"A, b"\n\n' + row("!Sample_title", SHEET.index)
    body = TABLE.set_axis([f"GSM{number}" for number in range(12)], axis=1).to_csv(sep="\t")
    body = f"!series_matrix_table_begin\n{body}!series_matrix_table_end\n"
    assert_is_the_table(
        read(write("matrix.txt.gz", gzip.compress((head + body).encode())), samples=SHEET.to_csv())
    )
    described = "".join(
        row("!Sample_characteristics_ch1", f"{key}: " + SHEET[key].astype(str)) for key in SHEET
    )
    assert_is_the_table(read(head + described + body))


def test_workbook_with_notes_counts_and_samples(read, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"Read me": ["Counts are on another sheet"]}).to_excel(writer, sheet_name="Notes")
        SHEET.to_excel(writer, sheet_name="Samples")
        TABLE.to_excel(writer, sheet_name="Counts", startrow=2, startcol=1)
        (TABLE * 2).to_excel(writer, sheet_name="Doubled")
    assert_is_the_table(read(book, samples=book))
    assert first_gene(read(book, samples=book, worksheet="doubled"))[0] == [0, 2, 8]


def test_anndata_and_parquet(read, tmp_path):
    anndata.AnnData(sparse.csr_matrix(TABLE.T), SHEET, TABLE[[]]).write_h5ad(tmp_path / "data.h5ad")
    assert_is_the_table(read(tmp_path / "data.h5ad"))
    TABLE.to_parquet(tmp_path / "wide.parquet")
    assert_is_the_table(read(tmp_path / "wide.parquet", samples=SHEET.to_csv()))


def test_frames():
    as_given = DataSettings(transform="none")
    for table in (TABLE, TABLE.reset_index(), TABLE.T):
        assert_is_the_table(prepare(as_given, 1, table, SHEET))
    assert_is_the_table(prepare(as_given, 1, SHEET.join(TABLE.T)))
    assert prepare(as_given, 1, TABLE.set_axis([7157, 60, 672]), SHEET).course.genes == ("7157", "60", "672")


def test_a_gene_list_proves_a_table_transposed(read):
    prepared = read(",A,B\n0,1,2\n2,3,4\n4,5,6\n", regulators="b\n")
    assert (prepared.course.genes, first_gene(prepared)) == (("A", "B"), [[1, 3, 5]])


def test_time_in_the_corner(read):
    assert first_gene(read("Time,0,2,4\nA,1,2,3\nB,3,1,2\n")) == [[1, 2, 3]]


def test_column_order_is_time_order_in_the_original_layout(read, write):
    tables = [write(f"{name}.txt", f"gene\tt00\tt05\tt1\n{rows}") for name, rows in [
        ("b", "A\t1\t2\t3\nB\t0\t1\t0\n"), ("a", "B\t0\t1\t0\nA\t4\t5\t6\n")]]  # fmt: skip
    listing = write("reps.txt", "b.txt\r\na.txt\r\n\r\n")
    assert first_gene(read(listing)) == [[1, 2, 3], [4, 5, 6]]
    assert design(read(listing, times="0,30min,1h"))[0][2] == [0, 0.5, 1]
    assert input_files(DataSettings(input=listing)) == [listing, *tables]


@pytest.mark.parametrize(
    ("row", "values"),
    [
        ("1,234;5,5;1.200,25", [1.234, 5.5, 1200.25]),
        ("1.200;17;1.234.567", [1200, 17, 1234567]),
        ("1,200;17;2,000.5", [1200, 17, 2000.5]),
        ("1 200;\u22123;1E-2", [1200, -3, 0.01]),
    ],
)
def test_number_spellings(read, row, values):
    assert first_gene(read(f"gene;0;1;2\nA;{row}\nB;0;0;0\n")) == [values]


def test_a_note_under_a_large_table(read):
    text = "gene,0,1,2\n" + "".join(f"G{number},{number},1,2\n" for number in range(20_000))
    values = read(text + "Counted by hand\n").course.stacked()
    np.testing.assert_array_equal(values[0], np.arange(20_000))


def test_the_run_folder_holds_everything_and_reads_as_a_long_table(read, tmp_path):
    prepared = read(
        TABLE.to_csv(),
        samples=SHEET.assign(stimulus=[1, 0.5, 0] * 4).rename(columns={"time": "min"}).to_csv(),
        permuted=(TABLE[::-1] + 1).to_csv(),
        regulators="007\n",
        prior="NA 007 2\n",
    )
    store.save(prepared, tmp_path)
    loaded = store.load(tmp_path)
    assert_is_the_table(loaded)
    assert store.fingerprint(loaded) == store.fingerprint(prepared)
    assert store.fingerprint(loaded) != store.fingerprint(read(TABLE.to_csv(), samples=SHEET.to_csv()))
    assert (loaded.account, loaded.course.time_unit) == (prepared.account, "min")
    assert (loaded.regulators.tolist(), loaded.prior.to_numpy().tolist()) == ([1], [[0, 1, 2]])
    assert loaded.course.series[0].stimulus.tolist() == [1, 0.5, 0]
    np.testing.assert_array_equal(loaded.permuted.stacked(), TABLE.T + 1)
    long = pd.read_parquet(tmp_path / "expression.parquet")
    assert long.iloc[-1].to_dict() == {
        "gene": "é",
        "condition": "wt",
        "series": "wt_r2",
        "time": 60,
        "value": 1225,
    }
    assert_is_the_table(read(tmp_path / "expression.parquet"))
