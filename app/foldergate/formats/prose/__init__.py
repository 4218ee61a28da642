"""Documents other than PDF and Office Open XML that are read as paragraphs: DOC, PPT, RTF, EPUB and HTML."""
