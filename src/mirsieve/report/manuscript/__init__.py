"""A study as a manuscript: `draft` is what it holds, and `word` writes that as a Word file."""
