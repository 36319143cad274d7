"""Where an evaluation stands: the gate's outcome, and whether its model is in use.

These change between runs while the figures stay, so the page has a slot for them that can be
filled again without rendering it.
"""

import re
from collections.abc import Sequence
from html import escape

SLOT = re.compile(r'(?<=<div id="standing">).*?(?=</div>)', re.DOTALL)
CODE = re.compile(r"`([^`]+)`")


def mark_code(text: str) -> str:
    """As HTML, with what the terminal shows between backticks set as code."""
    return CODE.sub(r"<code>\1</code>", escape(text))


def with_standing(html: str, sentences: Sequence[str], *, is_warning: bool = True) -> str:
    """The page with `sentences` at the head of its verdict, in place of those that were there.

    A page of format 1 has no slot, and comes back as it is.
    """
    kind = "notice" if is_warning else "small"
    filling = f'<p class="{kind}">{mark_code(" ".join(sentences))}</p>' if sentences else ""
    return SLOT.sub(lambda _: filling, html, count=1)
