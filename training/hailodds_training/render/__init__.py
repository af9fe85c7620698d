"""What each command shows: the same sections, in the terminal and on a page."""
