"""The export of a talk or a view as one HTML file or a PDF handout.

No view is written twice: each is run without a browser, and the elements that it draws are
recorded. The modules in `browser/` display them again.
"""
