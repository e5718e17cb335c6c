"""Tasks in other processes, through dask. A local run imports none of this."""
