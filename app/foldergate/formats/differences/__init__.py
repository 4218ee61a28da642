"""What differs between two texts, and how one change to a text is taken back. These run in helper processes."""
