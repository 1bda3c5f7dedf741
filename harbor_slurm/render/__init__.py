"""The wording and layout that several features share. A feature's own wording is in its render.py.

`verdict` is the body of a diagnosis, `reports` renders the text templates, and `pages` the HTML ones.
"""
