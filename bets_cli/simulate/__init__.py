"""Networks and time courses with a known truth."""
