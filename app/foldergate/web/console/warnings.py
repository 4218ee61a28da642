"""What an admin has to mend in the configuration."""

from foldergate.access.unknown_users import unknown_users, user_names
from foldergate.web.visit import Visit


def policy_warnings(visit: Visit) -> list[str]:
    moved = visit.web.workspace.deny_survey.warnings(visit.policy)
    return moved + unknown_users(visit.policy.settings, user_names(visit.store))
