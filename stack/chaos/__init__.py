"""Kills vidann's processes while it works, and then checks that nothing was lost or changed."""
