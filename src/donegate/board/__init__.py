"""One board for a swarm's children and for donegate's own queues. Nothing in this package writes."""
