"""The classifiers. Each scores every panel size and setting from shared work."""
