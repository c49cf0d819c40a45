"""Reading, generating and importing datasets."""
