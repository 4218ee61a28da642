"""The served folders as the disk has them: handles, stamps, ignore rules and the walk. No callers, no policy."""
