"""Jupyter notebooks: each cell's source and what it printed."""

import json
import re
from typing import Any

from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Reply, Unreadable

TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
EMBEDDED_FILE = re.compile(r"(data:[\w/+.-]{1,60};base64,)[A-Za-z0-9+/=]{200,}")
TEXT_TYPES = ("text/markdown", "text/plain", "text/latex", "text/html")


def extract(data: bytes) -> Reply:
    try:
        notebook = json.loads(data)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is damaged: its JSON is not valid at line {error.lineno}") from None
    if not isinstance(notebook, dict) or "cells" not in notebook:
        raise Unreadable("it is not a Jupyter notebook of format 4")
    transcript = Transcript()
    for number, cell in enumerate(notebook["cells"], 1):
        source = EMBEDDED_FILE.sub(r"\1…", _joined(cell.get("source")))
        transcript.mark(f"cell {number}", cell["cell_type"], topic=source.lstrip().partition("\n")[0])
        if source:
            transcript.add(source)
        if outputs := cell.get("outputs"):
            transcript.add("[output]")
            transcript.extend(map(_output, outputs))
    return transcript.reply()


def _output(output: dict[str, Any]) -> str:
    if output["output_type"] == "stream":
        text = _joined(output["text"])
    elif output["output_type"] == "error":
        text = TERMINAL_CODE.sub("", "\n".join(output.get("traceback", ()))).rstrip()
        if (summary := f"{output['ename']}: {output['evalue']}") not in text:
            text = f"{text}\n{summary}".lstrip()
    else:
        forms = output.get("data", {})
        shown = [_joined(forms[kind]) for kind in TEXT_TYPES if kind in forms]
        # A plain form such as <IPython.core.display.HTML object> only stands in for the real one.
        shown = [form for form in shown if not form.startswith("<IPython.")][:1]
        others = [f"[{kind} not shown]" for kind in forms if kind.startswith("image/") or not shown]
        text = "\n".join(shown + others)
    # A progress bar redraws its line after a CR: keep what was left on the screen.
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in TERMINAL_CODE.sub("", text).split("\n"))


def _joined(text: str | list[str] | None) -> str:
    return ("".join(text) if isinstance(text, list) else text or "").rstrip("\r\n")
