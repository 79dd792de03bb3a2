"""Tables in, a Cohort out: joined, labelled, grouped by patient, with every decision logged."""
