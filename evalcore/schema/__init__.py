"""Plans, cases, transcripts and results as pydantic models, with no I/O."""
