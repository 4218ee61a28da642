"""What an admin has to mend in the configuration."""

from foldergate.access.unknown_users import unknown_users, user_names
from foldergate.web.context import RequestContext


def policy_warnings(context: RequestContext) -> list[str]:
    moved = context.web.workspace.deny_survey.warnings(context.policy)
    return (
        context.web.control.policies.warnings
        + moved
        + unknown_users(context.policy.settings, user_names(context.store))
    )
