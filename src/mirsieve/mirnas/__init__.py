"""What is known of miRNAs, whatever the study."""
