"""Schema migrations, which the store applies by itself."""
