"""Each module here has a `router`, which the app finds. Its routes need a login unless `access.OPEN_PATHS` says not."""
