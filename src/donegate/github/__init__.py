"""Every call to GitHub. They go through the user's `gh`, which holds the login."""
