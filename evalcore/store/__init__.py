"""SQL holds the truth; Parquet is derived from it."""
