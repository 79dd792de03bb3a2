"""Time to an event, with censoring. How a panel is judged is in `prognosis`."""
