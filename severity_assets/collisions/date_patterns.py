"""How dates and times are spelled. Reading uses these, and drafting finds columns by them."""

_MONTH_NAME = r"[a-z]{3,9}"
_YEAR = r"(?:\d\d|\d{4})"
_EIGHT_DIGITS = r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d"
_DAYS = (
    rf"\d{{4}}[-/. ](?:\d\d?|{_MONTH_NAME})[-/. ]\d\d?",
    rf"\d\d?[-/. ]\d\d?[-/. ]{_YEAR}",
    rf"\d\d?(?:st|nd|rd|th)?[-/. ]?{_MONTH_NAME}[-/., ]*{_YEAR}",
    rf"{_MONTH_NAME}\.? \d\d?[a-z]*,? \d{{4}}",
)
_CLOCK = r"(?P<hour>\d{1,2})[:h](?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)? ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r"(?P<zone>z|(?:gmt|utc)?(?:[-+]\d\d(?::?\d\d)?)?)"

WRITTEN_DATE = rf"(?i)(?:[a-z]+,? )?(?:{'|'.join(_DAYS)})(?:[ t,].*)?|{_EIGHT_DIGITS}"
"""A whole value that has the shape of a date, with or without a weekday and a time."""
SERIAL_DATE = r"\d{5,14}(?:[.,]\d+)?"
"""A whole value that may be a spreadsheet's serial day or an epoch time."""
WRITTEN_CLOCK = rf"(?i){_CLOCK} ?{_ZONE}"
"""A whole value that is a time of day."""

DAY_AND_CLOCK = rf"(?i)^(?P<day>.*?)(?:(?:^|[ t,]+){_CLOCK} ?{_ZONE})?$"
RUN_TOGETHER = rf"^({_EIGHT_DIGITS})[T ]?([0-2]\d)([0-5]\d)(?:[0-5]\d)?$"
WEEKDAY_OR_ORDINAL = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)\b"
PAST_AN_HOUR = r"^(\d{3,4}|2[5-9]|[3-9]\d)(\.0+)?$"
"""A value that shows that 15 in its column means 00:15, and not 15:00."""
THOUSANDS_IN_A_TIME = r"^([12])[,. \x{a0}\x{202f}](\d{3})$"
"""A spreadsheet's 1,705 for 17:05."""

PLAIN_FORMATS = (
    *("%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%d %B %y"),
    *("%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %B %d", "%d%b%Y"),
)
ORDERED_FORMATS = {
    "day_first": ("%d %m %y", "%d %m %Y"),
    "month_first": ("%m %d %y", "%m %d %Y"),
}
"""The formats are of dates whose separators have been turned into single spaces."""
