"""HTTP, deadlines, retries, limits and the scrubbing of secrets."""
