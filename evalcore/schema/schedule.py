"""When a stored plan runs by itself."""

Schedule = str
