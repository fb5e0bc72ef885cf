"""A real model on real tasks, alone and with donegate, judged by the tests that upstream wrote."""
