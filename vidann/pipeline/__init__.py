"""What vidann does. Each step is written once, for one machine and for a cluster."""

import logging

# Steps return all that they log, so a program that has not set up logging is not told twice.
logging.getLogger("vidann").addHandler(logging.NullHandler())
