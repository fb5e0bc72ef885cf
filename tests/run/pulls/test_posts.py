import pytest

from donegate.run.pulls.posts import in_template


@pytest.mark.parametrize(
    ("template", "body"),
    [
        ("", "Ours"),
        ("- [ ] Tested\n", "Ours\n\n- [ ] Tested"),
        ("## What\n\n## Checklist\n- [ ] Tested\n", "## What\n\nOurs\n\n## Checklist\n- [ ] Tested"),
        (
            "<!--\n# Thanks!\n-->\n# What\n<!-- Be\nbrief. -->\n",
            "<!--\n# Thanks!\n-->\n# What\n<!-- Be\nbrief. -->\n\nOurs",
        ),
        ("```sh\n# A comment\n```\n", "Ours\n\n```sh\n# A comment\n```"),
    ],
)
def test_the_text_goes_under_the_opening_heading_and_never_into_a_comment_or_code(template, body):
    assert in_template("Ours", template) == body
