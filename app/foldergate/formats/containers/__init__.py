"""Files that hold other files: ZIP archives, and mail with its attachments."""
