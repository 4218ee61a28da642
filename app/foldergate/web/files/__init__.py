"""/files/: a page for every file and folder, downloads and uploads."""
