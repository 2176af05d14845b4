"""A batch on many machines, with Dask. Only the certificates do without the extra `cluster`."""
