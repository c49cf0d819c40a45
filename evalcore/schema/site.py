"""Where the web app listens unless told otherwise. It imports nothing, so that `--help` can show it."""

WEB_HOST = "127.0.0.1"
WEB_PORT = 8420
