"""The inference methods: their settings, their tasks, and how shards reduce to an edge table."""
