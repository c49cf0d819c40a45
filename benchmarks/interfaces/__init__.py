"""Times each feature through each interface that offers it.

A feature is a generator that is given a `Bench`. It prepares its inputs, yields how each interface is called, and may
then check what they did. Only those calls are timed.
"""
