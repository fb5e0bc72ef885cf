"""Steps on other machines. Temporal says who takes which; all that a step reads and writes travels through git."""
