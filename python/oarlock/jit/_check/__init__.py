"""Runs a converted call both ways, and reports the first difference.

Both ways run in forked copies of the process (`copies`), which send back what they saw
(`observation`). Only if the two differ are they run again, to find the line (`locating`). None of
this uses the tracer's view of the user's objects, since that view is what is being checked.
"""
