"""Tells you whether your LLM agent got worse.

`__init__.pyi` lists the Python API. Each name is imported at first use, so that importing the package costs nothing.
"""


def __getattr__(name: str) -> object:
    import lazy_loader

    load, _, names = lazy_loader.attach_stub(__name__, __file__)
    return names if name == "__all__" else load(name)
