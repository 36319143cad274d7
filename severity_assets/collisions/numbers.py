"""Reads counts and measurements, with either decimal mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from severity_assets.collisions.columns import Column, to_numpy

_EXPONENT = r"([eE][-+]?\d+)?"
_SPELLINGS = {
    ".": rf"^[-+]?((\d+|[1-9]\d{{0,2}}(,\d{{3}})+)(\.\d*)?|\.\d+){_EXPONENT}$",
    ",": rf"^[-+]?((\d+|[1-9]\d{{0,2}}(\.\d{{3}})+)(,\d*)?|,\d+){_EXPONENT}$",
}
_SPACE_BETWEEN_THOUSANDS = r"[ '](\d{3})"


def parse_numbers(column: Column, decimal_mark: str | None, *, counts: bool) -> np.ndarray:
    """The number that each of the column's values stands for."""
    point, comma = read_both_ways(column.values)
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    if only_point.any() != only_comma.any():
        decimal_mark = "." if only_point.any() else ","

    numbers = np.where(np.isnan(point), comma, point)
    in_doubt = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
    if decimal_mark == ",":
        numbers[in_doubt] = comma[in_doubt]
    elif decimal_mark is None:
        # Without any sign of decimal commas, 1.234 has a decimal point, but 1,234 stays open.
        in_doubt &= to_numpy(pc.match_substring_regex(column.values, "[,\uff0c]"))
        if in_doubt.any():
            raise column.error(
                int(in_doubt.argmax()),
                "may have a decimal comma or a comma between thousands. "
                'Set decimal_mark = "," or "." in the dataset description.',
            )

    wrong = ~np.isfinite(numbers)
    if counts:
        wrong |= (numbers < 0) | (numbers != np.floor(numbers))
    if wrong.any():
        raise column.error(
            int(wrong.argmax()),
            f"is not a {'count' if counts else 'number'}. Mend it, or if it stands for a blank, "
            "add it to the predictor's `missing` in the dataset description.",
        )
    return numbers + 0.0  # Turns -0.0 into 0.0.


def read_both_ways(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number with a decimal point and with a decimal comma, or NaN if it has none."""
    texts = pc.replace_substring(pc.utf8_normalize(values, "NFKC"), "\u2212", "-")
    texts = pc.replace_substring_regex(texts, _SPACE_BETWEEN_THOUSANDS, r"\1")
    return _parse(texts, "."), _parse(texts, ",")


def may_mark_thousands(column: Column) -> bool:
    """Whether every point in the column could stand between thousands, as in 12.500."""
    marked = column.values.filter(pc.match_substring_regex(column.values, "[.,]"))
    return bool(pc.all(pc.match_substring_regex(marked, r"^-?[1-9]\d{0,2}\.\d{3}$")).as_py())


def _parse(texts: pa.Array, decimal_mark: str) -> np.ndarray:
    fitting = pc.if_else(pc.match_substring_regex(texts, _SPELLINGS[decimal_mark]), texts, None)
    bare = pc.replace_substring(fitting, "," if decimal_mark == "." else ".", "")
    return to_numpy(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
