"""The Python API."""

from vidann.library.care import Care
from vidann.library.finding import Finding
from vidann.library.reviewing import Reviewing
from vidann.library.steps import Steps
from vidann.library.uploading import Uploading


class Library(Steps, Uploading, Finding, Reviewing, Care):
    """Videos, what has been learnt from their tags, and the tags suggested for them.

    Keyword arguments override the `VIDANN_*` variables. Close the library, or use it in `with`, to end its processes.
    """
