"""The demo: the main job on clips that it makes itself."""
