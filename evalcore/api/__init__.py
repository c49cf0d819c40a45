"""What the commands, the web app and Python programs call."""
