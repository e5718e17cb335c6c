"""From the user's options and files to a run folder that is ready for work."""
