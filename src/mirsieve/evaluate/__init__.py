"""The one record of judged predictions, from folds, a holdout or another cohort."""
