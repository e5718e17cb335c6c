"""The run folder: its manifest, atomic shards, and what is done or missing."""
