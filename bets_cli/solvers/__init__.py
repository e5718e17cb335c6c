"""Arrays in, coefficients out. The only package that uses numba."""
