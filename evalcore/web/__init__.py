"""The web app and its JSON API: parse a request, call `evalcore.api`, render."""
