"""Which time, condition and series each sample belongs to."""
