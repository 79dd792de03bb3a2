"""A number, or ordered grades. How a panel is judged is in `agreement`."""
