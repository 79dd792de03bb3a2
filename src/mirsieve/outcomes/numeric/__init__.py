"""What survival and quantities share: a score that is one number, judged by pairs."""
