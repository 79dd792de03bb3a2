"""panel.xlsx: paste Ct values, and live formulas give what `predict` gives."""
