"""With SCREENSHOTS set to a folder, each page that is checked is saved there in each of its looks."""

import os

LOOKS = {"light": ("light", 1100), "dark": ("dark", 1100), "phone": ("light", 360)}


def check_looks(page, name):
    """The open page fits a phone, and has a dark look."""
    page.wait_for_load_state()
    backgrounds = set()
    for look, (scheme, width) in LOOKS.items():
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (name, look)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{look}.png", full_page=True)
    assert len(backgrounds) == 2, name
