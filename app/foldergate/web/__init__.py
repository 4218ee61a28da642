"""The pages, and the HTTP side of the OAuth server."""
