"""A real model plays each scenario's briefs. Nobody labels its calls, so the judging differs."""
