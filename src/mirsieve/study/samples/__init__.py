"""The samples: their ids, their rows in the sheets, their patients and classes, and who is used."""
