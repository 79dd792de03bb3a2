"""Panels and signatures head to head: each in each cohort, the summaries, and the verdict."""
