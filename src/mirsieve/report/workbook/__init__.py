"""panel.xlsx: paste Ct values, and live formulas give what `predict` gives."""

from mirsieve.report.workbook.book import workbook_bytes

__all__ = ["workbook_bytes"]
