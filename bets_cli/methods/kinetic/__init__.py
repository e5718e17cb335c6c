"""The kinetic method: Bayesian selection of regulators in a model of transcription and decay."""
