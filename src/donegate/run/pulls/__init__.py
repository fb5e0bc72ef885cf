"""A pull request for each task: the steps that build on the remote, publish there, and see each one through."""
