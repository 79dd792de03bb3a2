"""From paths to grids of cells: archives, text, workbooks, R files and what producers write."""
