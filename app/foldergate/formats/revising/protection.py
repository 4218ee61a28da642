"""The ways in which an author asks Office not to change a file."""

from foldergate.formats.package import Element, Part, attribute, child
from foldergate.processes.protocol import Unreadable

NEEDS_PASSWORD = "it is protected: changing it needs a password"
ALLOWED = {"readOnly": "reading", "forms": "filling in its form", "comments": "comments"}


def check_document(main: Part, *, is_tracked: bool, changes_text: bool) -> None:
    _check_is_not_final(main)
    for settings in main.related("settings"):
        if any(attribute(child(settings.root, "writeProtection"), name) for name in ("hash", "hashValue")):
            raise Unreadable(NEEDS_PASSWORD)
        protection = child(settings.root, "documentProtection")
        kind = attribute(protection, "edit") if attribute(protection, "enforcement") in ("1", "true", "on") else ""
        if kind == "trackedChanges" and changes_text and not is_tracked:
            raise Unreadable("it is protected, and allows only tracked changes. Leave track_changes on")
        if kind in ALLOWED and (changes_text or kind != "comments"):
            raise Unreadable(f"it is protected, and allows only {ALLOWED[kind]}")


def check_presentation(main: Part) -> None:
    _check_is_not_final(main)
    if child(main.root, "modifyVerifier") is not None:
        raise Unreadable(NEEDS_PASSWORD)


def check_controls(element: Element) -> None:
    """For the content controls that hold the element."""
    for control in element.iterancestors("{*}sdt"):
        properties = child(control, "sdtPr")
        if "contentlocked" in attribute(child(properties, "lock"), "val").lower():
            raise Unreadable("the text is in a content control that is locked")
        if child(properties, "dataBinding") is not None:
            raise Unreadable("the text is in a content control that Word fills from stored data, and would put back")
        if any(child(properties, kind) is not None for kind in ("checkbox", "dropDownList")):
            raise Unreadable("the text is the value of a check box or a drop-down list")


def _check_is_not_final(main: Part) -> None:
    for properties in Part(main.package, "").related("custom-properties"):
        if properties.root.findtext("*[@name='_MarkAsFinal']/*") in ("true", "1"):
            raise Unreadable("it is protected: its author marked it as final")
