"""BETS: a bootstrapped elastic-net vector autoregression, cut at a stability FDR."""
