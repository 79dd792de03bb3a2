"""Two or more classes. How a panel is judged is in `performance`."""
