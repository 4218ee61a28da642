"""Whether a caller may do something to a path, and why. It makes the very check that a real call begins with."""

from foldergate.config.policy import Action
from foldergate.errors import Denied, Refusal, TimedOut
from foldergate.workspace.call import A_ROOT, NOT_FOUND, Aim, FileCall
from foldergate.workspace.results import Decision

_TOOLS: dict[Action, str] = {"read": "read_file", "write": "write_file", "delete": "delete_file"}


def decide(call: FileCall, action: Action, text: str) -> Decision:
    tool = _TOOLS[action]
    try:
        if action != "read":
            # Deleting a link removes the link, so only reading and writing depend on where it leads.
            with call.clear(Aim(text, action, must_exist=False, follow=action == "write")):
                pass
        elif call.find_entry(text).kind == "folder":
            tool = "list_directory"
    except Refusal as refusal:
        if isinstance(refusal, TimedOut):
            raise
        if isinstance(refusal, Denied) or refusal.reason not in (NOT_FOUND, A_ROOT):
            return Decision(False, refusal.reason)
    if rule := call.access.denied_tools.get(tool):
        return Decision(False, f"denied by {rule} (deny_tools: {tool}), though other tools may still {action} it")
    reached = call.record.paths[-1]
    if grant := call.access.grant(action, "" if reached == "." else reached):
        return Decision(True, f"allowed by {grant}")
    return Decision(True, "it can be listed, but shows only the way to what is granted", is_only_the_way=True)
