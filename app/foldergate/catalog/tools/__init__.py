"""The tools, one to a file. A file that is added here is served."""
