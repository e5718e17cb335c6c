"""Bayesian variable selection in a linear regression, by Gibbs sampling."""
