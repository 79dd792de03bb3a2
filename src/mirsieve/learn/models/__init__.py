"""An order of miRNAs to scores for every panel size and setting."""
