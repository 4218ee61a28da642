"""Checks a live deployment from outside, as a client would."""
