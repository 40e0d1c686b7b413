"""How long every interface takes: python -m benchmarks.interfaces [PART]..."""

from benchmarks.interfaces.tables import table_file

__all__ = ["table_file"]
