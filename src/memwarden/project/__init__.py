"""Where things are on this machine: the project, its policy and the user's state folder."""
