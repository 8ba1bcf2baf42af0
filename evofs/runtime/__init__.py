"""Stopping, progress, the score cache, checkpoints, threads and Dask."""
