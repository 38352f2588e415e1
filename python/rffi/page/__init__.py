"""The monitor's status page and its metrics, which a process of their own serves."""
