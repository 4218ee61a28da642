"""The one pool of helper processes, in which untrusted bytes and patterns are handled under confinement and limits."""
