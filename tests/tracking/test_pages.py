"""The text of descriptions. `tests/stack` reads the pages themselves."""

from metacleo.tracking.pages import markdown as md
from metacleo.tracking.pages.linking import add_to_run


def test_a_long_page_is_cut_between_lines_and_leaves_room_for_links():
    page = md.page("First.", md.bullets("Many", [md.text("<" * 5000)] * 50))
    assert page.startswith("First.") and page.endswith(
        "&#60;…\n\nThe rest is left out for lack of room."
    )
    assert len(page) < md.MOST_CHARACTERS - 500


def test_a_users_text_cannot_begin_a_block():
    assert md.text("- a\n\n# b\x1b[2J") == "&#45; a &#35; b &#91;2J"


def test_a_link_is_added_once_below_what_the_user_wrote(store):
    tags = {md.DESCRIPTION: "Mine."}
    run_id = store.new_run(store.experiment("ours").experiment_id, "run", tags).info.run_id
    for line in ("A link.", "A link.", "x" * 5000):
        add_to_run(store, run_id, line)
    assert store.client.get_run(run_id).data.tags[md.DESCRIPTION] == "Mine.\n\nA link."
