"""A run in three stages: `prepare`, `run_batch` and `finalize`."""
