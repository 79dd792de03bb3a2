"""What is predicted (classes, survival or a quantity), behind the one protocol in `base`.

How a panel is judged: `classes.performance`, `survival.prognosis` and `quantity.agreement`.
"""
