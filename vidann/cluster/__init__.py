"""The cluster side of the runner and the searcher. The only importer of Celery, loaded on demand."""
