"""One typed settings model, and how it is read."""
