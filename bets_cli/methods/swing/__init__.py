"""SWING: a regression in each sliding window of time, and edges ranked by their mean rank over them."""
