"""What donegate itself costs, with scripted agents and checks that cost next to nothing."""
