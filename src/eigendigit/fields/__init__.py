"""What a field is and may hold: the alphabet, doubts, rules and rosters."""
