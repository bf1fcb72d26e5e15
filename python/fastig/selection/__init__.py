"""From scores to a ranking: how classes compete, and what a ranking can tell."""
