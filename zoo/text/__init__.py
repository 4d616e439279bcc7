"""Text processing for translation.

`layout` finds the passages of a document, `inline` their markup and sentences, and `sentences`
translates each sentence with its spans intact. Each layer calls the next with a whole batch.
"""
