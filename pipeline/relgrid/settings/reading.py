"""How to read a data set."""

from typing import Literal

from relgrid.settings.base import (
    Inputs,
    Names,
    OptionalPath,
    Settings,
    Text,
)


class ReadSettings(Settings):
    premise_column: Text | None = None
    """The premise's column, if it has no common name. Positions, from 1, also name columns."""
    hypothesis_column: Text | None = None
    """The hypothesis's column, if it has no common name."""
    choice_columns: Names = []
    """The columns of a question's choices (comma-separated), or the one that lists them."""
    text_column: Text | None = None
    """The column of a single text, which is linked within itself."""
    label_column: Text | None = None
    """The label's column, if it has no common name."""
    id_column: Text | None = None
    """The id's column, if it has no common name."""
    header: Literal["auto", "yes", "no"] = "auto"
    """Whether the first row of a delimited file or a sheet names its columns."""
    label_files: Inputs = []
    """A file with a line for each row's label, or SPLIT=PATH, unless it is named like the data."""
    label_type: Literal["auto", "class", "real"] = "auto"
    """Whether the labels are classes, or real numbers for regression."""
    answers: Literal["auto", "from-0", "from-1", "text"] = "auto"
    """Whether a numbered answer counts a question's choices from 0 or from 1, or is one's text."""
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
