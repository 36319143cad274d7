"""A seeded synthetic table in the shape of Seattle's classic export. No row of it is real.

The signal is known. Each collision climbs three steps: to injury, from there to serious injury,
and from there to fatal. It takes a step with the logistic of `BASE_LOG_ODDS` plus its entries in
`TYPE_LOG_ODDS` and `RISK_LOG_ODDS`. The weather, the road, the junction and the date have no
bearing on severity. The collision is then put at a site of an invented town, where the worse ones
are drawn to the more dangerous streets (see `sample_town`).
"""

import gzip
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from severity_assets.datasets.description import SYNTHETIC_COLUMN, SYNTHETIC_VALUE
from severity_assets.datasets.sample_town import draw_places
from severity_assets.errors import SeverityError
from severity_assets.storage.files import explain_disk_errors, replacing

MAX_ROWS = 10_000_000
SUFFIXES = (".csv", ".csv.gz", ".tsv", ".parquet")

BASE_LOG_ODDS = (-0.75, -3.55, -3.3)
TYPE_LOG_ODDS = {
    "Parked Car": (-2.4, 0.0, -0.3),
    "Angles": (0.1, -0.2, -0.3),
    "Rear Ended": (0.25, -1.0, -0.6),
    "Other": (-0.6, 0.5, 0.6),
    "Sideswipe": (-1.35, -0.2, 0.0),
    "Left Turn": (0.1, 0.3, -0.3),
    "Pedestrian": (2.9, 1.5, 1.0),
    "Cycles": (2.7, 1.0, 0.0),
    "Right Turn": (-0.8, 0.0, -0.3),
    "Head On": (0.3, 1.2, 1.0),
}
RISK_LOG_ODDS = {
    "speeding": (0.5, 1.0, 1.3),
    "under the influence": (0.6, 1.0, 1.2),
    "inattention": (0.2, -0.2, -0.4),
    "dark": (0.0, 0.3, 0.3),
    "three or more people": (0.45, 0.1, 0.3),
}

_TYPE_SHARES = (25, 18, 18, 12.5, 9.5, 7.3, 4, 3, 1.6, 1.1)
_UNMATCHED_SHARE = 0.11
_FIRST_DAY, _N_DAYS = "2010-01-01", 3652
_NEW_SPELLINGS_FROM_DAY = 2922
_CODES = ("1", "2", "2b", "3", "0")
_TEXTS = (
    "Property Damage Only Collision",
    "Injury Collision",
    "Serious Injury Collision",
    "Fatality Collision",
    "Unknown",
)


def make_sample(n_rows: int, seed: int = 0) -> pd.DataFrame:
    """Synthetic collisions, one a row, with the export's blanks, codes and changing spellings."""
    if not 1 <= n_rows <= MAX_ROWS:
        raise SeverityError(f"A synthetic sample has 1 to {MAX_ROWS:,} rows, not {n_rows:,}.")
    if seed < 0:
        raise SeverityError(f"A synthetic sample's seed is 0 or more, not {seed}.")
    rng = np.random.default_rng(seed)
    day = rng.integers(_N_DAYS, size=n_rows)
    minute = rng.triangular(0, 16 * 60, 24 * 60, n_rows).astype(np.int64)
    unmatched = rng.random(n_rows) < _UNMATCHED_SHARE

    table = pd.DataFrame(_draw_parties(rng, n_rows) | _draw_conditions(rng, day, minute))
    level = _draw_severity(rng, table)
    # An unmatched record has no police report behind it: no conditions, and seldom a severity.
    unknown = unmatched & (rng.random(n_rows) < 0.85)
    level = np.where(unmatched, rng.random(n_rows) < 0.25, level)
    level[unknown] = 0
    counts = [column for column in table if column.endswith("COUNT")]
    table.loc[unmatched, counts] = 0
    table.loc[unmatched, table.columns.difference([*counts, "ADDRTYPE", "JUNCTIONTYPE"])] = None

    label = np.where(unknown, len(_CODES) - 1, level)
    return pd.DataFrame(
        {
            "INCKEY": np.arange(1, n_rows + 1),
            "STATUS": _spell(("Matched", "Unmatched"), unmatched),
            "SEVERITYCODE": _spell(_CODES, label),
            "SEVERITYDESC": _spell(_TEXTS, label),
            **table,
            **_draw_casualties(rng, level),
            **_spell_dates(day, minute, has_time=~unmatched),
            **draw_places(table["ADDRTYPE"], level, seed),
            SYNTHETIC_COLUMN: SYNTHETIC_VALUE,
        }
    )


def write_sample(path: Path, n_rows: int, seed: int = 0) -> None:
    """Write the sample whole or not at all, in the format that the suffix names."""
    suffix = next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)
    if suffix is None:
        raise SeverityError(f"{path}: end the sample's name with one of {', '.join(SUFFIXES)}.")
    if path.exists() and not _is_sample(path, suffix):
        raise SeverityError(
            f"{path} exists and is not a synthetic sample. Choose another name, or remove it."
        )
    table = pa.Table.from_pandas(make_sample(n_rows, seed), preserve_index=False)
    with explain_disk_errors(path.parent), replacing(path) as partial:
        _write(table, partial, suffix)


def _write(table: pa.Table, path: Path, suffix: str) -> None:
    if suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
        return
    separator = "\t" if suffix == ".tsv" else ","
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("wb"))
        if suffix == ".csv.gz":
            # Without a name and a time in its header, the archive depends on the rows alone.
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
        file.write(f"{separator.join(table.column_names)}\n".encode())
        options = pyarrow.csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style="none"
        )
        pyarrow.csv.write_csv(table, file, options)


def _is_sample(path: Path, suffix: str) -> bool:
    try:
        if suffix == ".parquet":
            marks = pd.read_parquet(path, columns=[SYNTHETIC_COLUMN])
        else:
            separator = "\t" if suffix == ".tsv" else ","
            marks = pd.read_csv(path, sep=separator, usecols=[SYNTHETIC_COLUMN], dtype="str")
    except ValueError, OSError, EOFError:
        return False
    return bool(marks[SYNTHETIC_COLUMN].eq(SYNTHETIC_VALUE).all())


def _spell(levels: Sequence[str | None], codes: NDArray[Any]) -> pd.Series:
    return pd.Series(pd.array(list(levels), dtype="str").take(codes.astype(np.intp)))


def _draw(rng: np.random.Generator, n_rows: int, weights: Mapping[str, float]) -> pd.Series:
    shares = np.array(list(weights.values())) / sum(weights.values())
    return _spell(list(weights), rng.choice(len(shares), n_rows, p=shares))


def _draw_parties(rng: np.random.Generator, n_rows: int) -> dict[str, Any]:
    """Who met, where, and how they drove."""
    kind = _draw(rng, n_rows, dict(zip(TYPE_LOG_ODDS, _TYPE_SHARES, strict=True)))
    pedestrians = kind.eq("Pedestrian").to_numpy() * rng.geometric(0.96, n_rows)
    cyclists = kind.eq("Cycles").to_numpy() * rng.geometric(0.99, n_rows)
    ran_off = kind.eq("Other").to_numpy() & (rng.random(n_rows) < 0.6)
    alone = ran_off | (pedestrians + cyclists > 0)
    vehicles = np.where(alone, rng.geometric(0.98, n_rows), 1 + rng.geometric(0.9, n_rows))
    passengers = (rng.random(n_rows) < 0.27) * rng.geometric(0.58, n_rows)

    crossing = kind.isin(["Angles", "Left Turn", "Right Turn", "Pedestrian", "Cycles"])
    at_intersection = rng.random(n_rows) < np.where(crossing, 0.8, 0.09)
    in_alley = ~at_intersection & (rng.random(n_rows) < 0.005)
    mid_block = {
        "Mid-Block (not related to intersection)": 73,
        "Mid-Block (but intersection related)": 18,
        "Driveway Junction": 8.8,
        "Ramp Junction": 0.2,
    }
    intersection = {
        "At Intersection (intersection related)": 96.5,
        "At Intersection (but not related to intersection)": 3.5,
    }
    junction = _draw(rng, n_rows, mid_block).mask(at_intersection, _draw(rng, n_rows, intersection))
    return {
        "ADDRTYPE": _spell(("Block", "Intersection", "Alley"), at_intersection + 2 * in_alley),
        "COLLISIONTYPE": kind,
        "JUNCTIONTYPE": junction.mask(rng.random(n_rows) < 0.015),
        "PERSONCOUNT": vehicles + pedestrians + cyclists + passengers,
        "PEDCOUNT": pedestrians,
        "PEDCYLCOUNT": cyclists,
        "VEHCOUNT": vehicles,
        "INATTENTIONIND": _spell((None, "Y"), rng.random(n_rows) < 0.15),
        "SPEEDING": _spell((None, "Y"), rng.random(n_rows) < np.where(ran_off, 0.25, 0.035)),
    }


def _draw_conditions(
    rng: np.random.Generator, day: NDArray[np.int64], minute: NDArray[np.int64]
) -> dict[str, Any]:
    n_rows = len(day)
    recent = day >= _NEW_SPELLINGS_FROM_DAY
    skies = {"Clear or Partly Cloudy": 63.8, "Raining": 19, "Overcast": 16, "Snowing": 0.5}
    rare_skies = {"Fog/Smog/Smoke": 0.35, "Other": 0.3, "Sleet/Hail/Freezing Rain": 0.05}
    weather = _draw(rng, n_rows, skies | rare_skies)
    road = _draw(rng, n_rows, {"Dry": 93, "Wet": 6, "Ice": 0.8, "Sand/Mud/Dirt": 0.1, "Oil": 0.1})
    damp = weather.eq("Raining") | (weather.eq("Overcast") & (rng.random(n_rows) < 0.25))
    road = road.mask(damp, "Wet").mask(weather.eq("Snowing"), "Snow/Slush")
    renamed = _draw(rng, n_rows, {"Clear": 99, "Partly Cloudy": 1})
    weather = weather.mask(recent & weather.eq("Clear or Partly Cloudy"), renamed)

    night = (minute < 6 * 60) | (minute >= 19 * 60)
    lamps = {
        "Dark - Street Lights On": 95,
        "Dark - No Street Lights": 3,
        "Dark - Street Lights Off": 2,
    }
    light = _draw(rng, n_rows, {"Daylight": 93, "Dusk": 5, "Dawn": 2})
    light = light.mask(night, _draw(rng, n_rows, lamps))
    unrecorded = rng.random(n_rows) < 0.08
    impaired = rng.random(n_rows) < np.where(night, 0.12, 0.025)
    return {
        "UNDERINFL": _spell(("0", "1", "N", "Y"), impaired + 2 * (day >= _N_DAYS // 2)),
        "WEATHER": weather.mask(unrecorded, "Unknown"),
        "ROADCOND": road.mask(unrecorded, "Unknown"),
        "LIGHTCOND": light.mask(unrecorded & (rng.random(n_rows) < 0.8), "Unknown"),
    }


def _draw_severity(rng: np.random.Generator, table: pd.DataFrame) -> NDArray[np.int64]:
    """How many of the three steps each collision climbs."""
    risks = {
        "speeding": table["SPEEDING"].eq("Y"),
        "under the influence": table["UNDERINFL"].isin(["Y", "1"]),
        "inattention": table["INATTENTIONIND"].eq("Y"),
        "dark": table["LIGHTCOND"].str.startswith("Dark"),
        "three or more people": table["PERSONCOUNT"] >= 3,
    }
    kind = pd.Categorical(table["COLLISIONTYPE"], categories=list(TYPE_LOG_ODDS)).codes
    log_odds = np.array(BASE_LOG_ODDS) + np.array(list(TYPE_LOG_ODDS.values()))[kind]
    for risk, effect in RISK_LOG_ODDS.items():
        log_odds[risks[risk].to_numpy()] += effect
    climbs = rng.logistic(size=log_odds.shape) < log_odds
    level: NDArray[np.int64] = climbs.cumprod(axis=1).sum(axis=1)
    return level


def _draw_casualties(rng: np.random.Generator, level: NDArray[np.int64]) -> dict[str, Any]:
    """The counts that give the label away."""
    n_rows = len(level)
    others_hurt = (level == 3) & (rng.random(n_rows) < 0.3)
    return {
        "INJURIES": ((level == 1) | (level == 2) | others_hurt) * rng.geometric(0.76, n_rows),
        "SERIOUSINJURIES": (level == 2) * rng.geometric(0.95, n_rows),
        "FATALITIES": (level == 3) * rng.geometric(0.95, n_rows),
    }


def _spell_dates(
    day: NDArray[np.int64], minute: NDArray[np.int64], has_time: NDArray[np.bool_]
) -> dict[str, Any]:
    days = pd.date_range(_FIRST_DAY, periods=_N_DAYS)
    clock = [
        f" {(hour - 1) % 12 + 1}:{past:02}:00 {'AM' if hour < 12 else 'PM'}"
        for hour in range(24)
        for past in range(60)
    ]
    local_day = _spell([f"{date.month}/{date.day}/{date.year}" for date in days], day)
    return {
        "INCDATE": _spell(days.strftime("%Y-%m-%dT00:00:00.000Z"), day),
        "INCDTTM": local_day + _spell([*clock, ""], np.where(has_time, minute, len(clock))),
    }
