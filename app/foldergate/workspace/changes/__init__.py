"""Changes to served files.

Each change takes the same steps: `targets.claimed` applies the policy and locks the path, `intent.recorded` commits
what will be lost together with the intent, and `disk` makes the change.
"""
