"""Several files become one table, and no value arrives before it was known."""

import numpy as np
import pandas as pd
import pytest

from deltapi.study import read_files

DAYS = pd.date_range("2001-01-01", "2002-12-31", name="date")


@pytest.fixture
def joined(tmp_path):
    def join(*tables, group=None):
        paths = [tmp_path / f"{number}.csv" for number in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path, index=table.index.name is not None)
        return read_files(paths, "y", group)

    return join


def counting(name, times):
    return pd.DataFrame({name: np.arange(len(times)) + 0.5}, times.rename("date"))


def test_irregular_readings_fall_on_the_days_of_the_drivers(joined):
    gaps = np.random.default_rng(0).integers(10 * 1440, 20 * 1440, 30)
    times = DAYS[100] + pd.to_timedelta(np.cumsum(gaps), "min")
    table = joined(counting("x", DAYS), counting("y", times))
    assert list(table.index) == list(DAYS) and table.x.notna().all()
    assert list(table.y.dropna().index) == list(times.normalize())


def test_fortnightly_readings_keep_the_daily_clock(joined):
    table = joined(counting("y", DAYS[::14]), counting("x", DAYS))
    assert len(table) == len(DAYS) and table.y.count() == 53


def test_finer_drivers_are_averaged_over_whole_steps(joined):
    hours = counting("x", pd.date_range("2001-01-01", periods=24 * 9 + 5, freq="h"))
    table = joined(counting("y", DAYS[:20] + pd.Timedelta(hours=9)), hours)
    assert table.x[:9].tolist() == list(range(12, 216, 24)) and table.x[9:].isna().all()
    table = joined(counting("y", DAYS[DAYS.is_month_end]), counting("x", DAYS))
    assert table.iloc[:2].to_numpy().tolist() == [[0.5, 15.5], [1.5, 45]]


def test_a_coarser_driver_is_known_only_once_its_period_is_over(joined):
    table = joined(counting("y", DAYS), counting("x", DAYS[DAYS.is_month_start]))
    assert table.x["2001-01"].isna().all() and (table.x["2001-02"] == 0.5).all()
    assert "less frequent" in table.attrs["notes"][-1]


def test_like_names_are_kept_apart_and_groups_share_a_file_without_them(joined):
    sites = pd.concat([counting("y", DAYS).assign(site=name) for name in "ab"])
    own = pd.concat([counting("x", DAYS).assign(site="b"), -counting("x", DAYS)]).fillna("a")
    table = joined(sites, own, 2 * counting("x", DAYS), group="site")
    assert (table["x (2.csv)"] == 2 * table.y).all()
    assert (table.x / table.y == table.site.map({"a": -1, "b": 1})).all()


def test_years_are_matched_by_their_number(joined):
    years = pd.DataFrame({"y": np.arange(50) + 0.5}, pd.Index(range(1950, 2000), name="year"))
    table = joined(years, years[10:].rename(columns={"y": "x"}))
    assert table.x.count() == 40 and (table.x == table.y).sum() == 40


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.reset_index(drop=True), "1.csv has no time"),
        (lambda t: t.tz_localize("UTC"), "1.csv has dates with a time zone"),
        (lambda t: pd.concat([t, t[-1:]]), "1.csv needs times that rise"),
        (lambda t: t[:0], "^1.csv: "),
    ],
)
def test_a_file_that_cannot_be_joined_is_named(joined, spoil, message):
    with pytest.raises(ValueError, match=message):
        joined(counting("y", DAYS), spoil(counting("x", DAYS)))
