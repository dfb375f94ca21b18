"""The process in which Python skills run."""
