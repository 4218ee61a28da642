"""Proof of who is calling: tokens, the OAuth server, upstream sign-in and outside issuers."""
