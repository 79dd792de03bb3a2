"""The search for a panel: splits, one prepared fold, tuning and parallel tasks."""
