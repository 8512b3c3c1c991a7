"""What vidann does. Each step is written once, for one machine and for a cluster."""
