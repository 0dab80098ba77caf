"""Edge lists and node tables, as people and spreadsheets save them."""

import bz2
import gzip
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest

import tiewise as tw
from tiewise import DataError, DataWarning, Network, read_network
from tiewise.data import limits
from tiewise.io import grid

pytestmark = pytest.mark.filterwarnings("error", "ignore:With no node table", "ignore:.*because of 'x'")

EDGES = "source,target,hours\nZoë,NA,1.5\n007,7,2\nNA,7,0.25\n"
NODES = "id,age,member\nZoë,31,TRUE\nNA,,FALSE\n007,45,TRUE\n7,52,FALSE\nalone,28,TRUE\n"
CLEAN = Network.from_edges(
    {"source": ["Zoë", "007", "NA"], "target": ["NA", "7", "7"], "hours": [1.5, 2, 0.25]},
    {
        "id": ["Zoë", "NA", "007", "7", "alone"],
        "age": [31, None, 45, 52, 28],
        "member": [True, False, True, False, True],
    },
    directed=True,
)


def by_line(change):
    return lambda text: "".join(f"{change(row, line)}\n" for row, line in enumerate(text.splitlines()))


SAVINGS = {
    "clean": str,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "decomposed accents": lambda text: text.replace("ë", "e\u0308"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "title": lambda text: f"Class 4b\n\n{text}",
    "padded title": lambda text: f"Class 4b,,\nSpring,,\n,,\n{text}",
    "title with a comma": lambda text: f"Class 4b, spring\n{text}",
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "comments": lambda text: f"# made by hand, twice\n{text}# end\n",
    "code fence": lambda text: f"```csv\n{text}```\n",
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", "\xa0\n"),
    "quoted": by_line(lambda row, line: '"' + line.replace(",", '","') + '"'),
    "trailing separators": by_line(lambda row, line: f"{line},,"),
    "starts in column B": by_line(lambda row, line: f",{line}"),
    "row numbers": by_line(lambda row, line: f"{row or ''},{line}"),
    "columns reversed": by_line(lambda row, line: ",".join(line.split(",")[::-1])),
    "NA for a blank": lambda text: text.replace(",,", ",NA,"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_ordinary_saving_gives_the_clean_network(saved, saving):
    edges, nodes = saved(SAVINGS[saving](EDGES)), saved(SAVINGS[saving](NODES), "nodes.csv")
    assert read_network(edges, nodes, directed=True) == CLEAN


def test_types_follow_the_cells(saved):
    text = "id,whole,real,flag,gappy,code,big\n1,7,7.0,true,,007,12345678901234567890\n2,-8,1e3,FALSE,3,8,1\n"
    table = tw.read_table(saved(text))
    assert [dtype.kind for dtype in table.dtypes] == list("iifbiOO")
    assert table.iloc[0].tolist() == [1, 7, 7.0, True, pd.NA, "007", "12345678901234567890"]


def test_windows_text_is_read_with_a_notice_and_other_encodings_by_name(saved):
    with pytest.warns(DataWarning, match="read as cp1252"):
        assert read_network(saved(EDGES, encoding="cp1252"), saved(NODES, "nodes.csv"), True) == CLEAN
    russian = saved("source,target\nЖ,Я\n", encoding="cp1251")
    assert read_network(russian, directed=True, encoding="cp1251").ids.tolist() == ["Ж", "Я"]
    with pytest.raises(DataError, match="not utf-8 text"):
        read_network(russian, directed=True, encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,3\n",
        "1 2\n  2\t3\n",
        "source,target\n1.0,2\n2.0,3\n",
        "1.000e+00 2.000e+00\n2.000e+00 3.000e+00\n",
        "giver,taker\n1,2\n2,3\n",
        "# Directed graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "% asym\n1 2 \n2 3 \n",
    ],
)
def test_headers_are_told_from_data(saved, text):
    assert read_network(saved(text), directed=True).edges.values.tolist() == [[1, 2], [2, 3]]


def test_an_edge_list_that_pandas_wrote_with_its_default_labels(saved):
    net = read_network(saved(",0,1\n0,1,2\n1,2,3\n2,3,4\n"), directed=True)
    assert net.edges.values.tolist() == [[1, 2], [2, 3], [3, 4]]


@pytest.mark.parametrize("text", ["#a,#b\n#b,#c\n", "node1,node2\nnode2,node3\n", "Al B,Cy D\nCy D,Ed F\n"])
def test_a_first_row_of_ids_is_data(saved, text):
    assert read_network(saved(text), directed=True).n_edges == 2


def test_a_doubtful_first_row_is_settled_by_the_node_table_or_the_user(saved):
    edges = saved("p,q\nr,s\n")
    with pytest.raises(DataError, match=r"\('p', 'q'\) could be a header or data. Pass header="):
        read_network(edges, directed=True)
    assert read_network(edges, directed=True, header=False).n_edges == 2
    assert read_network(edges, list("pqrs"), directed=True).n_edges == 2
    assert read_network(edges, list("rs"), directed=True).n_edges == 1


def test_a_node_list_without_a_header_keeps_its_first_node(saved):
    edges = saved("source,target\nAl B,Cy D\n")
    assert read_network(edges, saved("Al B\nCy D\nEd F\n", "n.csv"), True).n_nodes == 3
    with pytest.raises(DataError, match="node_header=True"):
        read_network(edges, saved("Ed F\nAl B\nCy D\n", "n.csv"), True)


def test_a_node_named_id_is_no_header(saved):
    nodes = saved("state,seats\nAL,7\nHI,2\nID,2\nIL,17\n", "n.csv")
    assert read_network([("IL", "ID")], nodes, True).ids.tolist() == ["AL", "HI", "ID", "IL"]


def test_one_text_id_makes_all_ids_text(saved):
    assert read_network(saved("source,target\n1,2\n2,x\n"), directed=True).ids.tolist() == ["1", "2", "x"]


def test_integer_ids_match_a_node_table_that_also_has_text(saved):
    net = read_network(saved("source,target\n1,2\n"), saved("id\nx\n1\n2\n", "n.csv"), True)
    assert net.edges.values.tolist() == [["1", "2"]]


def test_columns_can_be_chosen_by_name(saved):
    edges, nodes = saved("when,taker,giver\nMay,1,2\n"), saved("rank,id\n1,2\n2,1\n", "n.csv")
    with pytest.raises(DataError, match="node_id="):
        read_network(saved("source,target\n1,2\n", "e.csv"), nodes, True)
    net = read_network(edges, nodes, True, ends=("giver", "taker"), node_id="id")
    assert (net.ids.tolist(), net.edges.values.tolist()) == ([2, 1], [[2, 1, "May"]])


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1.234", "2,5"], {}, [1234, 2.5]),
        (["1,234.5", "2"], {}, [1234.5, 2]),
        (["1.234", "0.500"], {}, [1.234, 0.5]),
        (["1.234", "2"], {"decimal": ","}, [1234, 2]),
        (["1.234", "2"], {"decimal": "."}, [1.234, 2]),
        (["1\xa0234,5", "\u22122"], {}, [1234.5, -2]),
        (["-99", "2"], {"na_values": ["-99"]}, [pd.NA, 2]),
    ],
)
def test_numbers(saved, cells, options, expected):
    assert tw.read_table(saved("id;x\na;{}\nb;{}\n".format(*cells)), **options)["x"].tolist() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], r"as text because of 'about 3' \(row 4\)"),
        (["red", "Red.", "blue"], "look alike: 'red' and 'Red.'"),
    ],
)
def test_likely_typing_slips_are_pointed_out(saved, cells, message):
    with pytest.warns(DataWarning, match=message):
        assert tw.read_table(saved("id,x\na,{}\nb,{}\nc,{}\n".format(*cells)))["x"].tolist() == cells


def test_ids_that_look_alike_stay_apart_with_a_notice(saved):
    with pytest.warns(DataWarning) as caught:
        assert read_network(saved("source,target\nBob,Al\nAl,BOB\n"), directed=True).n_nodes == 3
    assert "'BOB' and 'Bob'" in str(caught[-1].message)


def test_na_in_a_text_column_is_kept_with_a_notice(saved):
    path = saved("id,region\na,EU\nb,NA\n")
    with pytest.warns(DataWarning, match=r"'NA' \(row 3\).*na_values=\['NA'\]"):
        assert tw.read_table(path)["region"].tolist() == ["EU", "NA"]
    assert tw.read_table(path, na_values=[])["region"].tolist() == ["EU", "NA"]
    assert tw.read_table(path, na_values=["NA"])["region"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nsource,target\na,b\n\nc,c\n", r"self-loops.*row 6 \('c', 'c'\)"),
        ("source,target\na,b\nb,a\n", r"row 2 \('a', 'b'\), row 3 \('b', 'a'\)"),
        ("source,target\na,b\nc,\n", "no node id in row 3"),
        ("source;target;w\na;b;1.234\n", r"'1.234' \(row 2\).*decimal="),
        ('source,target,w\na,b,"1,234"\n', "decimal="),
        ("source,target,w\na,b,2\nb,c,1,5\n", "outside the table's columns in row 3"),
        ("source,target\na,b\nsource,target\nb,c\n", "repeats its header in row 3"),
        ("source,target,w\na,b,1\nb,c,1\nTotal,,2\n", "Row 4.*footer="),
        ('source,target\na,"b\nb,c\n', "never closed"),
        ('source,target\n"a,b\nb",c\n', "spans lines"),
        ("source,target,w,w\na,b,1,2\n", "more than one column named 'w'"),
        ("ego,friend1,friend2\n1,2,3\n2,3,\n", "layout='lists'"),
        ("a,b,c\nb,c\nc,d,a\n", "layout='lists'"),
        ("id,giver,taker\n1,7,8\n2,7,9\n3,8,6\n4,5,9\n", r"ends=\('giver', 'taker'\)"),
        ("i,j,kin\n2,1,0\n3,1,1\n4,1,1\n", "layout='edges'"),
        ("source\na\n", "two columns"),
        ("\n\n", "empty"),
        ("", "empty"),
        (b"\x00\x01\x02", "not UTF-8"),
        (gzip.compress(b"source,target\na,b\n", mtime=0)[:-9], "damaged"),
    ],
)
def test_doubts_and_faults_name_the_rows_and_the_option(saved, text, message):
    with pytest.raises(DataError, match=message):
        read_network(saved(text), directed=False)


@pytest.mark.parametrize("footer", ["Total,90", "\nCollected in May,", "n = 3,"])
def test_a_footer_does_not_become_an_isolate(saved, footer):
    edges, nodes = saved("source,target\na,b\n"), saved(f"id,age\na,20\nb,30\nc,40\n{footer}\n", "n.csv")
    with pytest.raises(DataError, match="node_footer="):
        read_network(edges, nodes, True)
    assert read_network(edges, nodes, True, node_footer=1).attribute("age").tolist() == [20, 30, 40]


def test_nomination_lists(saved):
    net = read_network(saved("ego,friend1,friend2\n1,2,3\n2,3,\n4,,\n"), directed=True, layout="lists")
    assert (net.ids.tolist(), net.edges.values.tolist()) == ([1, 2, 3, 4], [[1, 2], [1, 3], [2, 3]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "directed=True or directed=False"),
        ({"seperator": ";"}, "no option 'seperator'"),
        ({"layout": "adjacency"}, "layout= takes"),
        ({"header": 0}, "True or False"),
        ({"sep": ";;"}, "one character"),
        ({"ends": ("sorce", "target")}, "Did you mean 'source'"),
        ({"symmetrize": "both"}, "apply to matrices"),
    ],
)
def test_options_are_checked(saved, options, message):
    with pytest.raises(DataError, match=message):
        read_network(saved(EDGES), **options)


def test_a_missing_file_gets_the_nearest_name(saved):
    with pytest.raises(DataError, match=r"Did you mean 'edges\.csv'"):
        read_network(saved(EDGES).with_name("edge.csv"), directed=True)


@pytest.mark.parametrize(
    "late_row",
    ["5,4,1", "007,7,1", "+7,7,1", "-7,-007,1", "NA,7,", "1.0,1,2", "\n5,4,0.1", f"{2**63},1,1", "5,4,x"],
)
@pytest.mark.parametrize("sep", [",", ";", " "])
def test_a_long_file_is_read_like_a_short_one(saved, monkeypatch, late_row, sep):
    lines = ["source,target,hours", *(f"{i},{i + 1},{i}" for i in range(100)), late_row, "200,201,3"]
    path = saved("\n".join(lines).replace(",", sep))
    whole = read_network(path, directed=True)
    monkeypatch.setattr(grid, "PREVIEW_CHARACTERS", 10)
    assert read_network(path, directed=True) == whole
    assert whole.n_edges == 102


def test_an_overlong_row_late_in_a_long_file_is_named(saved, monkeypatch):
    monkeypatch.setattr(grid, "PREVIEW_CHARACTERS", 10)
    with pytest.raises(DataError, match="row 103"):
        read_network(saved("Title\nsource,target\n" + "1,2\n" * 100 + "1,2,3\n"), directed=True)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def sheet_rows(table):
    return [list(table), *table.astype(object).where(table.notna(), None).values.tolist()]


def test_a_workbook_with_both_sheets(tmp_path):
    edges, nodes = [["Class 4b"], [], *sheet_rows(CLEAN.edges)], sheet_rows(CLEAN.nodes)
    edges[-1][1] = 7.0
    assert read_network(workbook(tmp_path / "a.xlsx", Nodes=nodes, Edges=edges), directed=True) == CLEAN
    path = workbook(tmp_path / "b.xlsx", people=nodes, advice=edges)
    with pytest.raises(DataError, match=r"'people', 'advice'\. Choose one with sheet="):
        read_network(path, directed=True)
    assert read_network(path, directed=True, sheet="advice", node_sheet="people") == CLEAN


def test_parquet_and_zip(tmp_path):
    CLEAN.edges.to_parquet(tmp_path / "edges.parquet")
    with zipfile.ZipFile(tmp_path / "nodes.zip", "w") as archive:
        archive.writestr("nodes.csv", NODES)
    assert read_network(tmp_path / "edges.parquet", tmp_path / "nodes.zip", True) == CLEAN


def test_archives_past_the_limit_are_refused(saved, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "edges.zip", "w") as archive:
        archive.writestr("edges.csv", EDGES)
    CLEAN.edges.to_parquet(tmp_path / "edges.parquet")
    workbook(tmp_path / "edges.xlsx", edges=sheet_rows(CLEAN.edges))
    for name in ("edges.csv.gz", "edges.rds"):
        saved(gzip.compress(EDGES.encode()), name)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 20)
    for path in tmp_path.iterdir():
        with pytest.raises(DataError, match="unpacks to more than 20 bytes"):
            read_network(path, directed=True)


@pytest.mark.parametrize(
    ("name", "library"),
    [("a.xlsx", "openpyxl"), ("a.parquet", "pyarrow.parquet"), ("a.gml", "networkx"), ("a.rds", "rdata")],
)
def test_an_absent_reader_names_the_extra(saved, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(DataError, match=r"pip install \"tiewise\[all\]\""):
        read_network(saved("x", name), directed=True)


def test_reading_csv_imports_no_optional_reader(saved):
    script = (
        f"import sys; sys.path[:] = {sys.path!r}; import tiewise; tiewise.read_network(*sys.argv[1:], True); "
        "print({'networkx', 'igraph', 'openpyxl', 'rdata', 'polars', 'narwhals'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, saved(EDGES), saved(NODES, "nodes.csv")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_node_tables_text_ids_are_found_in_any_column(saved):
    nodes = saved("age,group,name\n30,x,Ann\n41,y,Bo\n30,x,Cy\n", "nodes.csv")
    net = tw.read_network(saved("from,to\nAnn,Bo\nCy,Bo\n"), nodes, directed=True)
    assert net.nodes.to_dict("list") == {
        "id": ["Ann", "Bo", "Cy"],
        "age": [30, 41, 30],
        "group": ["x", "y", "x"],
    }


def test_numbered_ids_in_a_later_column_are_only_suggested(saved):
    edges, nodes = saved("from,to\n1,2\n3,2\n"), saved("age,pupil\n30,1\n41,2\n35,3\n", "nodes.csv")
    with pytest.raises(tw.DataError, match="node_id='pupil'"):
        tw.read_network(edges, nodes, directed=True)
    assert tw.read_network(edges, nodes, directed=True, node_id="pupil").attribute("age").tolist() == [
        30,
        41,
        35,
    ]
