"""The ranked index: where each word stands in each passage, and which passages answer a question best.

A text is cut into `passages`, whose `words` go into `segments`. A `collection` joins segments, and `scoring` ranks its
passages for a `query`. The stemmers are tantivy's. Its index is not used, because it takes word rarity and average
length from all that it holds, and here both must come from only the files that the caller may read.
"""
