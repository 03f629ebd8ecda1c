"""A pytest plugin that runs SciPy's own tests on texspan.ndimage. TEXSPAN_DEVICE gives each call a `device`."""

import functools
import os

import scipy.ndimage
import texspan

calls = []


def call(name, *arguments, **keywords):
    calls.append(name)
    return getattr(texspan.ndimage, name)(*arguments, **keywords, device=os.environ["TEXSPAN_DEVICE"])


def pytest_collection_finish(session):
    # Not before: SciPy's marks look its own functions up while tests are collected.
    for name in texspan.ndimage.__all__:
        setattr(scipy.ndimage, name, functools.partial(call, name))


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"texspan took {len(calls)} calls")
