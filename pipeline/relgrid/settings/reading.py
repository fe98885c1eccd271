"""How to read a data set."""

from typing import Literal

from relgrid.settings.base import (
    Names,
    OptionalPath,
    Settings,
    Text,
)


class ReadSettings(Settings):
    premise_column: Text | None = None
    """The premise's column, if it has no common name."""
    hypothesis_column: Text | None = None
    """The hypothesis's column, if it has no common name."""
    label_column: Text | None = None
    """The label's column, if it has no common name."""
    id_column: Text | None = None
    """The id's column, if it has no common name."""
    label_names: Names = []
    """The names of the labels 0, 1, 2... (comma-separated)."""
    labels: Names = []
    """The data's classes (comma-separated), where one looks like a slip or like "no label"."""
    tables: OptionalPath = None
    """The folder of the table files that premises name. none reads every premise as plain text."""
    quotes: Literal["auto", "csv", "text"] = "auto"
    """Whether quotation marks in a delimited file enclose fields (csv) or belong to the text."""
    sheet: Text | None = None
    """The sheet to read in a workbook that has several with pairs."""
