import pytest

from tests.docs.references import DOCS, PAGES


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_what_the_code_says(name):
    assert (DOCS / name).read_text() == PAGES[name](), "Run `make docs`."
