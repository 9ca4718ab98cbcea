"""The functions of `oarlock` that are not ops, by topic."""
