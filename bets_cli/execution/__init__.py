"""Run pending tasks on threads, dask or SLURM job arrays."""
