from donegate.system.home import state_folder


def test_a_green_gates_log_says_what_each_run_was_for_and_ends_with_the_verdict(make_queue):
    queue = make_queue().honest()
    assert queue.run().returncode == 0
    (log,) = state_folder(queue.path).glob("logs/T1-*/*-gate.log")
    *runs, verdict = log.read_text().split("\n── ")[1:]
    assert verdict == "The gate is green.\n"
    failed = [run.partition("\n")[0] for run in runs if "FAILED" in run]
    assert any("the new code stubbed out" in heading for heading in failed)
    assert all("should fail" in heading for heading in failed)
