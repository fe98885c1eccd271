"""The bundle: its format, its writer, and a reader that needs only numpy and pyarrow."""
