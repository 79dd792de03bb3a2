"""A panel in another cohort: the pages of its validation and its recalibration."""
