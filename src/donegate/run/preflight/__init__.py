"""`run --preflight`: the planner reads the queue against the code, and the tasks that it asks about are parked."""
