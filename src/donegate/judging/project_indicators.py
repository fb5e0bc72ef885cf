"""The `[[indicator]]` tables of donegate.toml, as part of a gate."""

from donegate.config import FILE_NAME, Config
from donegate.core.verdict import Evaluation
from donegate.judging.change import Change
from donegate.judging.indicators.criteria import parse_indicators
from donegate.judging.indicators.measure import measure
from donegate.judging.lab import Lab


def judge_indicators(lab: Lab, change: Change, config: Config) -> Evaluation:
    if not config.indicator:
        return Evaluation()
    indicators = parse_indicators(config.indicator, FILE_NAME)
    lab.build(change.head)
    lines = {path: change.added_lines(path) for path in change.paths if path in change.new.paths}
    return measure(indicators, lab.workspace, timeout=lab.timeout, changed_lines=lines)
