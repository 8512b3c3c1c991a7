"""The long-running services of a cluster. Start each with `python -m workers`."""
