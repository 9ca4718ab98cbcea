"""From YAML to the model, in three steps that `load.py` runs.

1. `reader` makes a tree of located text from a file.
2. `entries` makes an Op of each entry, with a module for each group of keys.
3. `link` checks the entries against one another, with `gradients` and `invokes`.
"""
