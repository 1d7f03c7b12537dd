"""Scores over a dataset: EM, F1, slices, calibration."""
