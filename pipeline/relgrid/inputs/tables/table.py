"""A premise that is not plain text: tables, and the prose around them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """What is known of one subject. A table with a header row gives one for each of its rows."""

    title: str
    rows: list[tuple[str, list[str]]]
    """Each key with its values."""
    title_key: str = ""
    """The name of the column that the title stood in, if it stood in one."""


Block = Table | str


def tidy(text: str | None) -> str:
    return " ".join((text or "").split())
