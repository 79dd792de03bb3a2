"""Who each sample is: the join, column roles, patients and labels."""
