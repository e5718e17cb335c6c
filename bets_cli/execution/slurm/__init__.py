"""SLURM itself: its settings, commands and job scripts, and runs as chains of job arrays."""
