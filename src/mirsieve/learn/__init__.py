"""Preprocessing, selection and models: arrays in, arrays out."""
