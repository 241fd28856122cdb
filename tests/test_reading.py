"""Untidy files give the clean file's table, or a message that names the cause."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from deltapi import embed
from deltapi.study.reading import read_table

RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "rain": RNG.gamma(1, 3, 40).round(1),
        "temp": RNG.normal(0, 5, 40).round(2),
        "Q": RNG.integers(500, 3000, 40),
        "sky": RNG.choice(["wet", "dry", "None", "NA"], 40),
    },
    index=pd.DatetimeIndex(pd.date_range("2020-01-01", periods=40).tolist(), name="date"),
)
CLEAN.loc["2020-01-08", "temp"] = np.nan
CSV = CLEAN.to_csv(lineterminator="\n")
NAMES, ROWS = CSV.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode())
        return read_table(path, **options)

    return read


def same(table, expected=CLEAN):
    assert table.index.tolist() == expected.index.tolist()
    pd.testing.assert_frame_equal(
        table.reset_index(drop=True),
        expected.reset_index(drop=True),
        check_exact=True,
        check_dtype=False,
    )
    assert [kind.kind for kind in table.dtypes] == [kind.kind for kind in expected.dtypes]


def column(values):
    return "x,y\n" + "".join(f"{value},0.5\n" for value in values)


def grouped(mark):
    return CLEAN.assign(Q=[f"{q:,}".replace(",", mark) for q in CLEAN.Q])


DATES = ["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y", "%B %d, %Y"]
DATES += ["%a, %d %b %Y", "%d%b%Y", "%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M %p"]
SAME = {
    "clean": CSV,
    **{f"separator {s!r}": CLEAN.to_csv(sep=s) for s in "\t;|"},
    **{f"dates {form}": CLEAN.to_csv(date_format=form) for form in DATES},
    "spaces": CLEAN.reset_index().to_string(index=False),
    "comma and space": CSV.replace(",", ", "),
    "decimal comma": CLEAN.to_csv(sep=";", decimal=","),
    "quoted decimal comma": CLEAN.to_csv(decimal=","),
    "thousands comma": grouped(",").to_csv(),
    "thousands point": grouped(".").to_csv(sep=";", decimal=","),
    "thousands space": grouped("\u202f").to_csv(sep=";"),
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "all quoted": CLEAN.to_csv(quoting=1),
    "trailing separators": CSV.replace("\n", ",\n"),
    "blank rows": "\n" + CSV.replace("\n", "\n\n", 5).replace("\n2020-02", "\n,,,,\n2020-02"),
    "title": "Station 42, Fulda\n2020\n\n" + CSV,
    "padded title": "Daily values,,,,\nAltitude:,230,,,\n" + CSV,
    "units": f"{NAMES}\n,mm,°C,m3/s,-\n{ROWS}",
    "dashes for units": f"{NAMES}\n,-,-,-,\n{ROWS}",
    "formats": f"# a, b\n#\n{NAMES}\n20d,14n,14n,14n,5s\n{ROWS}",
    "names in a comment": f"# {CSV}",
    "comment among rows": CSV.replace("\n2020-02-01", '\n# new "gauge,,,,,,,\n2020-02-01'),
    "repeated names": CSV.replace("\n2020-02-01", f"\n{NAMES}\n2020-02-01"),
    "footer": CSV + "\nTotal,120.5,3,70000,\nSource: a, b, c, d, e, f\nExported 2024-01-01\n",
    "missing words": CSV.replace(",,", ",n/a,"),
    "unicode minus": CSV.replace(",-", ",−"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variant", SAME)
def test_untidy_files_read_like_the_clean_one(read, variant):
    same(read(SAME[variant]))


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("date,x\n01/02/2024,1\n01/03/2024,2", "Line 2.*dayfirst=", {"dayfirst": True}, [1, 2]),
        ("x;y\n1.234;1\n987;2", "Line 2.*decimal=", {"decimal": ","}, [1234, 987]),
        ("x;y\n1,234;1\n5,678;2", "Line 2.*decimal=", {"decimal": ","}, [1.234, 5.678]),
        (column([1, "<0.1", 3]), "Line 3.*missing=", {"missing": "<0.1"}, [1, np.nan, 3]),
        (column([1, "2b", 3]), "Line 3.*text=", {"text": "x"}, ["1", "2b", "3"]),
        (column([0, 99.9, 50]), "line 3.*missing=", {"missing": 99.9}, [0, np.nan, 50]),
        (column([0, 99.9, 50]), "line 3.*missing=", {"missing": []}, [0, 99.9, 50]),
        ("x,y\nrods,perches\n1,2\n3,4", "header=1", {"header": 1}, [1, 3]),
        ("date,x\n43831,1\n43832,2", "Line 2.*time=", {"time": False}, [1, 2]),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, content, message, options, expected):
    with pytest.raises(ValueError, match=message):
        read(content)
    pd.testing.assert_series_equal(
        read(content, **options).x.reset_index(drop=True),
        pd.Series(expected, name="x"),
        check_dtype=False,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("x,y\n", "no table"),
        ("x,x\n1,2\n3,4", "Two columns are named 'x'"),
        ("x,y\n1,2\n\n3,4\n5,6,7\n8,9", "line 5"),
        ("x,y\n1,5,2,5\n3,5,4,5", "Line 2 has 4 cells"),
        ("x y z\n1 2 3\n4   6\n7 8 9", "Line 3 has fewer"),
        ("x;y\n1.5;1\n2.5;1\n3,5;1", "Line 4.*decimal"),
        ("date,x\n13/01/2024,1\n01/14/2024,2", "day first on line 2.*month first on line 3"),
        ("date,x\n2024-01-12,1\n2024-13-01,2\n2024-01-14,3", "Line 3: '2024-13-01'"),
        ("date,x\n2024-01-12,1\n,2\n2024-01-14,3", "Line 3"),
        ("date,x\n2024-01-12,1\n2024-01-13,2\n2O24-01-14,3", "Line 4"),
        ("year,month,day,x\n2023,2,28,1\n2023,2,29,2", "Line 3: '2023 2 29'"),
        (column(f"({k}.5)" for k in range(20)), "Line 2"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "times"),
    [
        ("Date,Time,x\n31.01.2024,23:00,1\n31.01.2024,24:00,2", ["2024-01-31 23:00", "2024-02-01"]),
        (
            "date time x\n2024-01-31 1:00 1\n2024-01-31 2:00 2",
            ["2024-01-31 1:00", "2024-01-31 2:00"],
        ),
        ("time  x\n2024-01-31 1:00  1\n2024-01-31 2:00  2", ["2024-01-31 1:00", "2024-01-31 2:00"]),
        ("YEAR,Month,day,x\n2024,1,2,1\n2024,1,3,2", ["2024-01-02", "2024-01-03"]),
        ("year,month,day,hour,x\n2024,1,2,0,1\n2024,1,2,6,2", ["2024-01-02", "2024-01-02 6:00"]),
        ("year,month,x\n2024,Jan,1\n2024,Feb,2", ["2024-01-01", "2024-02-01"]),
        ("year,doy,x\n2024,60,1\n2024,61,2", ["2024-02-29", "2024-03-01"]),
        ("month,x\n2024-01,1\n2024-02,2", ["2024-01-01", "2024-02-01"]),
        (
            "t,x\n2024-03-31T01:00+01:00,1\n2024-03-31T03:00+02:00,2",
            ["2024-03-31 0:00Z", "2024-03-31 1:00Z"],
        ),
    ],
)
def test_times(read, content, times):
    same(read(content), pd.DataFrame({"x": [1, 2]}, index=[pd.Timestamp(t) for t in times]))


def test_two_digit_years_lie_in_the_past(read):
    with pytest.warns(UserWarning, match="1968 to 1969"):
        table = read("date,x\n12/31/68,1\n1/1/69,2")
    assert table.index.tolist() == [pd.Timestamp("1968-12-31"), pd.Timestamp("1969-01-01")]


def test_a_year_is_the_time_only_where_it_orders_the_rows(read):
    assert read("Year,x\n1700,5\n1701,11\n1703,2").index.tolist() == [1700, 1701, 1703]
    seasons = read(" SEAS  YR  ANOM\n  DJF 1950 -1.53\n  JFM 1950 -1.34\n  FMA 1950 -1.16")
    assert list(seasons) == ["SEAS", "YR", "ANOM"]
    assert read("t,x\n0.5,1\n1.0,2", time="t").index.tolist() == [0.5, 1.0]


def test_unordered_times_are_reported_and_not_sorted(read):
    with pytest.warns(UserWarning, match="out of order, first on line 4: 2014-01-13"):
        table = read("time,x\n2014-11-01,1\n2014-12-01,2\n2014-01-13,3")
    assert table.x.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("low", "high", "code"),
    [(-20, 30, -999), (-20, 30, -9999), (-20, 30, -99.9), (0, 50, 9999), (0, 25_000, -999)],
)
def test_codes_become_missing(read, low, high, code):
    values = np.linspace(low, high, 11).tolist()
    with pytest.warns(UserWarning, match=re.escape(f"holds {code} on line 13")):
        table = read(column([*values, code]))
    np.testing.assert_array_equal(table.x, [*values, np.nan])


@pytest.mark.parametrize(
    ("low", "high", "value"),
    [(1000, 1030, 999.9), (40, 98, 99.9), (5000, 20_000, 9999), (-1500, 500, -999)],
)
@pytest.mark.filterwarnings("error")
def test_a_code_amid_similar_values_is_a_measurement(read, low, high, value):
    values = [*np.linspace(low, high, 11).tolist(), value]
    assert read(column(values)).x.tolist() == values


def test_a_code_hidden_in_the_range_is_questioned(read):
    with pytest.raises(ValueError, match="holds 9999 on 9 lines"):
        read(column([*range(0, 20_000, 500), *[9999] * 9]))


def test_a_flag_in_a_column_of_numbers_is_missing(read):
    with pytest.warns(UserWarning, match="'Ice' read as missing on 2 lines, first on line 2"):
        table = read(column(["Ice", 1.5, "Ice", 2.5]))
    np.testing.assert_array_equal(table.x, [np.nan, 1.5, np.nan, 2.5])


def test_a_thousands_mark_far_down_is_seen(read):
    with pytest.raises(ValueError, match="Line 2002"):
        read("x;y\n" + "987;1\n" * 2000 + "1.234;1\n")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("flow rate\n1\n\n3\n4\n5", [1, np.nan, 3, 4, 5]),
        ("flow rate\n\n1\n\n3\n\n4\n\n", [1, 3, 4]),
        ("flow rate\n1,5\n#N/A\n2,25", [1.5, np.nan, 2.25]),
    ],
)
def test_a_single_column(read, content, expected):
    np.testing.assert_array_equal(read(content)["flow rate"], expected)


def test_names_and_text_stay_as_written(read):
    table = read('=A1,<b>$x$,"a,""b""",Größe,10\n1,2,3,#1 pump,5\n4,5,6,"two\nlines",7')
    assert list(table) == ["=A1", "<b>$x$", 'a,"b"', "Größe", "10"]
    assert table["Größe"].tolist() == ["#1 pump", "two\nlines"]


def test_a_last_row_without_numbers_is_no_footer(read):
    assert read("site,x\na,1\nb,2\na,3\na,").site.tolist() == ["a", "b", "a", "a"]


@pytest.mark.parametrize("word", ["NA", "nan", "-"])
def test_a_row_of_missing_values_is_no_empty_row(read, word):
    table = read(f"x,y\n1.5,2\n{word},{word}\n\n3.5,4")
    np.testing.assert_array_equal(table.x, [1.5, np.nan, 3.5])


def test_a_file_without_names_loses_no_row(read):
    with pytest.warns(UserWarning, match="no column names"):
        assert read("1 2\n3 4").to_dict("list") == {"column 1": [1, 3], "column 2": [2, 4]}


def test_notes_say_what_was_done(read):
    with warnings.catch_warnings(action="ignore"):
        table = read("A title\n# remark\nx,y\nmm,°C\n1,2\n\n-999,3\n2,4\nEnd of file")
    assert table.attrs["notes"] == [
        "Skipped comments on line 2.",
        "Skipped text above the table on line 1.",
        "Skipped units or formats on line 4.",
        "Skipped text below the table on line 9.",
        "Skipped empty rows on line 6.",
        "Column 'x' holds -999 on line 7, read as missing.",
    ]


def test_excel(tmp_path):
    pytest.importorskip("openpyxl")
    pytest.importorskip("python_calamine")
    path, other = tmp_path / "book.xlsx", pd.DataFrame({"x": [1.234, 987], "y": ["1,5", "2,5"]})
    with pd.ExcelWriter(path) as book:
        CLEAN.to_excel(book, sheet_name="daily", startrow=2, startcol=1)
        book.sheets["daily"]["A1"] = "A title"
    same(read_table(path))
    with pd.ExcelWriter(path, mode="a") as book:
        other.to_excel(book, sheet_name="other", index=False)
    with pytest.raises(ValueError, match="'daily', 'other'.*sheet="):
        read_table(path)
    same(read_table(path, sheet="other"), other.assign(y=[1.5, 2.5]))


def test_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    CLEAN.fillna(-9999).to_parquet(tmp_path / "table.parquet")
    with pytest.warns(UserWarning, match="-9999"):
        same(read_table(tmp_path / "table.parquet"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Q [m³/s]", "T °C", "Größe", "µ", "‰"])
def test_windows_text(tmp_path, encoding, name):
    expected = CLEAN.rename(columns={"Q": name})
    expected.to_csv(path := tmp_path / "table.csv", encoding=encoding, lineterminator="\r\n")
    same(table := read_table(path), expected)
    assert any("1252" in note for note in table.attrs["notes"]) == (encoding == "cp1252")


def test_another_encoding_is_named(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Ťažba,y\n1,2\n3,4", encoding="cp1250")
    for options in ({}, {"encoding": "utf-8"}, {"encoding": "no such"}):
        with pytest.raises(ValueError, match="encoding="):
            read_table(path, **options)
    assert list(read_table(path, encoding="cp1250")) == ["Ťažba", "y"]


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**9 + 1)
    with pytest.raises(ValueError, match="limit of 1,000 MB"):
        read_table(path)


def series(step, count=60, start="2019-12-20"):
    times = pd.date_range(start, periods=count, freq=step)
    return pd.DataFrame({"x": np.random.default_rng(1).normal(size=count).round(2)}, times)


def lines(table, form):
    return "".join(
        f"{time:{form}}".format(x=x, n=n) + "\n" for n, (time, x) in enumerate(table.x.items(), 1)
    )


def on_its_clock(table, expected):
    same(table, expected)
    assert len(embed(table, target=expected.columns[-1], lags=2)[1]) == len(expected) - 2


@pytest.mark.parametrize(
    ("step", "names", "form"),
    [
        ("D", "YR MNTH DY HR x", "%Y %m %d 12 {x}"),
        ("D", "Year Mnth Day Hr\tx", "%Y %m %d 12\t{x}"),
        ("10min", "year,doy,hhmm,x", "%Y,%j,%H%M,{x}"),
        ("D", "YEAR,MO,DA,x", "%Y,%m,%d,{x}"),
        ("D", "jaar;maand;dag;x", "%Y;%m;%d;{x}"),
        ("D", "AAAAMMJJ;x", "%Y%m%d;{x}"),
        ("h", "MESS_DATUM;x", "%Y%m%d%H;{x}"),
        ("h", "#YY MM DD hh mm x\n#yr mo dy hr mn m/s", "%Y %m %d %H 00 {x}"),
        ("10min", "YY MM DD hh mm x", "%Y %m %d %H %M {x}"),
        ("30min", "TIMESTAMP_START,TIMESTAMP_END,x", "%Y%m%d%H%M,%Y%m%d%H15,{x}"),
        ("h", "TOA5,CR1000,1234\nTIMESTAMP,RECORD,x\nTS,RN,volts\n,,Avg", "%F %T,{n},{x}"),
        ("h", "No.,Time,x", "{n},%F %T,{x}"),
    ],
)
def test_stamps_parts_and_counters_are_no_columns(read, step, names, form):
    expected = series(step)
    on_its_clock(read(f"{names}\n{lines(expected, form)}"), expected)


@pytest.mark.parametrize(
    ("step", "names", "form", "time"),
    [
        ("D", "Jahr,Monat,Tag", "%Y,%m,%d", "Jahr,Monat,Tag"),
        ("D", "Tag,Monat,Jahr", "%d,%m,%Y", "Tag,Monat,Jahr"),
        ("D", "päivä,kk,vuosi", "%d,%m,%Y", "vuosi,kk,päivä"),
        ("10min", "Date,Time", "%Y%m%d,%H%M", "Date,Time"),
        ("MS", "an,mois", "%Y,%m", "an,mois"),
        ("h", "Datum,Std", "%d.%m.%Y,%H", "Datum,Std"),
        ("10min", "yr,mon,dd,h,min", "%Y,%m,%d,%H,%M", "yr,mon,dd,h,min"),
        ("D", "Y,M,D", "%Y,%m,%d", "Y,M,D"),
        ("10min", "date,hr,mm", "%F,%H,%M", "date,hr,mm"),
        ("D", "rok,den", "%Y,%j", "rok,den"),
        ("10min", "a,b,c,d,e", "%Y,%b,%d,%H,%M", "a,b,c,d,e"),
        ("h", "pvm,klo", "%F,%H", "pvm,klo"),
        ("h", "a,b,c,klo", "%Y,%m,%d,%H:%M", "a,b,c,klo"),
    ],
)
def test_time_takes_parts_under_any_names(read, step, names, form, time):
    expected = series(step)
    content = f"{names},x\n{lines(expected, form + ',{x}')}"
    on_its_clock(read(content, time=time.split(",")), expected)


def test_parts_in_the_wrong_order_are_refused(read):
    with pytest.raises(ValueError, match="Line 2: '20 12 2019'.*the year first"):
        read("a,b,c,x\n" + lines(series("D"), "%d,%m,%Y,{x}"), time=["a", "b", "c"])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("y,m,d\n2001,3,4\n2001,1,9\n2001,7,2\n2001,2,5", ["y", "m", "d"]),
        ("date,h\n2020-01-01,3\n2020-01-02,4\n2020-01-03,5", ["h"]),
        ("date,mm,NO\n2020-01-01,0,7\n2020-01-02,0,3\n2020-01-03,0,4", ["mm", "NO"]),
        ("date,hour,x\n2020-01-01,14,1\n2020-01-02,9,2\n2020-01-03,16,3", ["hour", "x"]),
        ("date,site,x\n2020-01-01,1,1\n2020-01-01,2,2\n2020-01-02,1,3", ["site", "x"]),
        ("date,sown\n2020-01-01,2019-03-01\n2020-01-02,2019-06-09", ["sown"]),
        ("date,flag,x\n2020-01-01 01:00,EST,1\n2020-01-01 02:00,EST,2", ["flag", "x"]),
        ("time,ozone,zone\n2020-01-01 01:00,-1,West\n2020-01-01 02:00,-2,West", ["ozone", "zone"]),
        ("lifetime,x\n120105,1\n150207,2\n180301,4", ["lifetime", "x"]),
        ("date,x,note\n2020-01-01,1,\n2020-01-02,,broken\n2020-01-03,2,", ["x", "note"]),
        ("Temp: air,Temp: soil\n# C,C\n1,2\n3,5", ["Temp: air", "Temp: soil"]),
        ("date,id\n" + "".join(f"2020-01-0{d},{i}\n" for d in (1, 2) for i in range(5)), ["id"]),
        ("year,m,x\n2001,1,4\n2001,2,9\n2002,1,2\n2002,2,5", ["year", "m", "x"]),
        ("date,h\n2020-01-01,3.5\n2020-01-01,14.2\n2020-01-02,3.6\n2020-01-02,14.3", ["h"]),
        ("date,hour,mm\n2020-01-01,1,0\n2020-01-01,2,3", ["mm"]),
        ("gauge,x\n20100101,1\n20100102,2\n20100103,3", ["gauge", "x"]),
    ],
)
def test_measurements_that_resemble_the_time_stay(read, content, names):
    assert list(read(content)) == names


def test_what_repeats_the_time_is_named_and_can_be_kept(read):
    content = "No.,date,end,x\n" + lines(series("D"), "{n},%F,%F 23:00,{x}")
    assert "counts the rows: 'No.', 'end'." in read(content).attrs["notes"][-1]
    assert list(read(content, text=["No.", "end"])) == ["No.", "end", "x"]
    assert list(read(content, time=False)) == ["No.", "date", "end", "x"]


def test_seasons_and_identifiers_stay(read):
    content = "id,date,year,month,doy,x\n" + lines(series("D"), "{n},%F,%Y,%m,%j,{x}")
    assert list(read(content)) == ["id", "year", "month", "doy", "x"]
    assert list(read("No.,id,x\n" + lines(series("D"), "{n},{n},{x}"))) == ["No.", "id", "x"]


@pytest.mark.parametrize(
    "preamble",
    [
        "",
        "Thame at Wheatley\n\n",
        "station,Thame\nelevation,230\n",
        "file,timestamp,2015-11-04T12:13:48\nstation,id,39105\nstation,name,Thame\n"
        "dataType,period,Day\ndataType,measurementType,Mean\ndata,last,2014-09-30\n",
    ],
)
@pytest.mark.parametrize("form", ["%F,{x}", "%Y%m%d,{x}"])
def test_metadata_are_no_names(read, preamble, form):
    expected = series("D", 400)
    with pytest.warns(UserWarning, match="no column names"):
        table = read(
            preamble + lines(expected, form) + f"{pd.Timestamp('2021-01-23'):{form[:-4]}},,M"
        )
    on_its_clock(table[["column 2"]][:-1], expected.set_axis(["column 2"], axis=1))
    assert len(table) == 401
    assert table["column 3"].dropna().tolist() == ["M"]


@pytest.mark.filterwarnings("ignore:The file has no column names")
def test_a_file_without_names(read):
    expected = series("D")
    table = read(lines(expected, "01013500 %Y %m %d {x}"), time=[f"column {i}" for i in (2, 3, 4)])
    same(table[["column 5"]], expected.set_axis(["column 5"], axis=1))
    assert list(table) == ["column 1", "column 5"]
    assert read("site,Thame\nriver,Thames\n1,2\n3,4", header=0).shape == (2, 2)
    with pytest.raises(ValueError, match="Line 4 has more cells"):
        read("1,2\n3,4\n5,6\n7,8,9")


@pytest.mark.parametrize("mark", ["", "# "])
def test_a_legend_above_commented_names(read, mark):
    legend = ["BRON: KNMI", "", "YYYYMMDD = Datum (YYYY=jaar, MM=maand, DD=dag), UT", "x = in 0.1"]
    top = "".join(f"{mark}{line}\n" for line in legend) + f"\n# STN,YYYYMMDD,   HH,    x\n{mark}\n"
    rows = [
        f"  260,202001{day:02},{hour:5},{hour % 7:5}" for day in (1, 2) for hour in range(1, 25)
    ]
    expected = pd.DataFrame({"STN": 260, "x": np.tile(np.arange(1, 25) % 7, 2)})
    times = pd.date_range("2020-01-01 01:00", periods=48, freq="h")
    on_its_clock(read(top + "\n".join(rows)), expected.set_axis(times))


MONTHLY = series("MS", 60, "1990-01-01").set_axis(["value"], axis=1)
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"


def by_year(values=MONTHLY.value, annual=False):
    rows = [[*row, *[row.mean()] * annual] for row in np.reshape(values.to_numpy(), (-1, 12))]
    return "".join(f" {y}{''.join(f'{v:8.2f}' for v in row)}\n" for y, row in enumerate(rows, 1990))


@pytest.mark.filterwarnings("ignore:The file has no column names", "ignore:Columns 'column 2'")
@pytest.mark.parametrize(
    "content",
    [
        by_year(),
        f" 1990 1994\n{by_year()}  -99.99\n Index 3.4 from CPC\n 1981-2010 base\n https://a.b/c",
        f"Year {MONTHS}\n{by_year()}",
        f"Year {MONTHS}\n{''.join(by_year().splitlines(True)[::-1])}",
        "1990,1994" + re.sub(" +", ",", f"\n{by_year()}").replace("\n,", "\n"),
        f"      {MONTHS}\n{by_year()}",
        f"Mean temperature\n\n   {MONTHS.upper()} YEAR\n{by_year(annual=True)}",
        re.sub(" +", ",", f"Year {MONTHS} J-D\n{by_year(annual=True)}").replace("\n,", "\n"),
        f"Jahr Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez\n{by_year()}",
        f"year 1 2 3 4 5 6 7 8 9 10 11 12 ann\n{by_year(annual=True)}",
    ],
    ids=range(10),
)
def test_months_side_by_side_are_one_series(read, content):
    on_its_clock(read(content), MONTHLY)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "months",
    [
        "Oct Nov Dec Jan Feb Mar Apr May Jun Jul Aug Sep",
        "Jul Aug Sep Oct Nov Dec Jan Feb Mar Apr May Jun",
        "11 12 1 2 3 4 5 6 7 8 9 10",
    ],
)
@pytest.mark.parametrize("year", ["Year", "WY"])
def test_water_years_stay_rows_with_a_warning(read, year, months):
    content = f"{year} {months}\n{by_year()}"
    with pytest.warns(UserWarning, match="water year.*each year stays one row"):
        assert len(read(content)) == 5
    assert read(content, time=year).shape == (5, 12)


def test_months_before_and_after_the_record_are_left_out(read):
    values = MONTHLY.value.copy()
    values.iloc[[0, 1, 30, 59]] = -99.99
    with pytest.warns(UserWarning, match="-99.99"):
        table = read(f"Year {MONTHS}\n{by_year(values)}")
    same(table, values.replace(-99.99, np.nan)[2:-1].to_frame())
    assert "Left out 3 empty months" in table.attrs["notes"][-1]


def test_an_unfinished_year_does_not_shift_its_months(read):
    content = f"Year {MONTHS} ann\n{by_year(annual=True)}"
    with pytest.raises(ValueError, match="Line 6 has fewer.*Write NA"):
        read(content[: -9 - 32] + " " * 32 + content[-9:])
    same(read(content[: -9 - 32] + " NA" * 4 + content[-9:]), MONTHLY[:-4])
    assert read(content, time="Year").shape == (5, 13)


def test_months_of_several_stations_keep_their_station(read):
    rows = [f"{site}{row}\n" for site in "ab" for row in by_year().splitlines()]
    with pytest.warns(UserWarning, match="out of order"):
        table = read(f"site year {MONTHS}\n{''.join(rows)}")
    same(table[table.site == "b"][["value"]], MONTHLY)


@pytest.mark.parametrize("second", ["12:54:46", "12:00:00"])
def test_a_loggers_events_are_no_readings(read, second):
    expected = series("h", start="2016-06-21 12:00")
    expected.iloc[-1] = np.nan  # on the clock, so it stays
    first, rest = lines(expected, "{n},%F %T,{x},").split("\n", 1)
    event = f"2,2016-06-21 {second},,Logged"
    table = read(f'"Plot Title: 1"\n"#","Date Time, GMT-04:00",x,Coupler\n{first}\n{event}\n{rest}')
    same(table, expected)
    assert "off the clock on line 4" in table.attrs["notes"][-2]
    assert "'Coupler'" in table.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("names", "form"),
    [
        ("datetime\ttz_cd\tx\n20d\t6s\t14n", "%F %H:%M\t%Z\t{x}"),
        ("Date,Time,Time Zone,x", "%m/%d/%Y,%H:%M,%Z,{x}"),
        ("time,x", "%F %H:%M %Z,{x}"),
        ("time,x", "%m/%d/%Y %I:%M %p %z,{x}"),
    ],
)
@pytest.mark.parametrize("zone", ["America/New_York", "America/Los_Angeles", "Europe/Berlin"])
def test_times_across_the_autumn_clock_change(read, names, form, zone):
    expected = series("h", 300, "2020-10-24 00:00Z")
    on_its_clock(read(f"{names}\n{lines(expected.tz_convert(zone), form)}"), expected)


def test_a_station_without_a_reading_keeps_its_row(read):
    assert len(read("date,s,x\n2020-01-01,a,\n2020-01-01,b,1\n2020-01-02,a,2\n2020-01-03,b,4")) == 4
    assert read("site,x\nPo,1\nNile,2\nMin River,NA").site.tolist() == ["Po", "Nile", "Min River"]


@pytest.mark.parametrize("step", ["D", "MS"])
def test_a_remark_on_one_of_several_stations_is_no_event(read, step):
    content = "date,x,remark\n" + lines(series(step), "%F,{x},\n%F,{x},\n%F,,broken")
    assert read(content).shape == (180, 2)


def test_an_unknown_zone_is_named(read):
    with pytest.raises(ValueError, match="Line 3: 'XYZ' in column 'tz_cd'"):
        read("time,tz_cd,x\n2020-01-01 01:00,EST,1\n2020-01-01 02:00,XYZ,2")


@pytest.mark.parametrize("step", ["D", "7D", "MS"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York"])
def test_days_with_summer_offsets_stay_days(read, step, zone):
    expected = series(step, start="2020-03-01").tz_localize(zone)
    on_its_clock(read(expected.to_csv(index_label="t")), expected.tz_convert("UTC"))


def test_drifted_times_are_rounded(tmp_path):
    pytest.importorskip("openpyxl")
    pytest.importorskip("python_calamine")
    expected = series("h")
    drifted = expected.set_axis(expected.index - pd.to_timedelta(np.arange(60) // 20, "ms"))
    drifted.to_excel(tmp_path / "book.xlsx", index_label="time")
    on_its_clock(table := read_table(tmp_path / "book.xlsx"), expected)
    assert "rounded" in table.attrs["notes"][-1]


@pytest.mark.parametrize("step", ["1ms", "100ms", "1500ms", "60100ms"])
def test_true_fractions_of_a_second_stay(read, step):
    expected = series(step)
    on_its_clock(read("time,x\n" + lines(expected, "%F %T.%f,{x}")), expected)


@pytest.mark.parametrize("index", [CLEAN.index, CLEAN.index.date, CLEAN.index.strftime("%F")])
def test_an_unnamed_parquet_index_of_dates_is_the_time(tmp_path, index):
    pytest.importorskip("pyarrow")
    expected = CLEAN.set_axis(pd.Index(index).rename(None)).rename(columns={"rain": "time"})
    expected.to_parquet(tmp_path / "table.parquet")
    same(read_table(tmp_path / "table.parquet"), expected.set_axis(CLEAN.index))


def test_an_unnamed_parquet_index_of_integers_is_left_out(tmp_path):
    pytest.importorskip("pyarrow")
    CLEAN.reset_index().set_axis(np.arange(40) ** 2).to_parquet(tmp_path / "table.parquet")
    same(table := read_table(tmp_path / "table.parquet"))
    assert "Left out the index" in table.attrs["notes"][0]


@pytest.mark.parametrize("name", ["Min River", "Max Planck", "Mean Creek", "Count's Brook"])
@pytest.mark.parametrize("margin", ["", ","])
def test_a_last_name_like_a_summary_is_data(read, name, margin):
    rows = ["river,x", "Nile,1.5", "Po,2.5", f"{name},3.5", "Mean flow,2.5", "Total (all),7.5"]
    assert read("".join(f"{margin}{row}\n" for row in rows)).x.tolist() == [1.5, 2.5, 3.5]
