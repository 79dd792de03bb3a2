"""What every layer shares: errors, options, wording, arrays, records and writing."""
