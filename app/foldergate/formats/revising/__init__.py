"""Edits of Word and PowerPoint files, given as a change to the text that their readers show."""
