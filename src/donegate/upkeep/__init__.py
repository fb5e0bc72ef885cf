"""What keeps an unattended run safe and tidy: keys, notices, the machine awake, and the state folder small."""
