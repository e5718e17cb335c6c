"""Filling, transforming, filtering and resampling."""
