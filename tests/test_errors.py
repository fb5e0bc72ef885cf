import sys

import pytest

from donegate.errors import UserError, require_extra


@pytest.mark.parametrize(
    ("mark", "line"),
    [("pyvenv.cfg", "pip install"), ("pipx_metadata.json", "pipx install --force"), ("uv-receipt.toml", "uv tool")],
)
def test_a_missing_extra_is_installed_in_the_way_that_donegate_was(tmp_path, monkeypatch, mark, line):
    (tmp_path / mark).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(UserError, match=rf'run: {line}.* "\.\[web\]"$'):
        require_extra("web", "no_such_module")
