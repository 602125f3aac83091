"""The one comment."""

from world import BREAKING, HARMLESS, World

MARKER = "<!-- mendgate: mendgate -->\n"


def test_it_updates_its_own_comment_on_any_page(world: World) -> None:
    world.open(HARMLESS)
    world.github.comment("author", MARKER + "copied")
    world.github.comment("github-actions[bot]", "Another workflow quotes " + MARKER)
    world.github.comment("github-actions[bot]", "<!-- mendgate: backend -->\nanother job's")
    for _ in range(120):
        world.github.comment("reader", "Any news?")
    world.github.comments[5]["user"] = None
    others = [dict(comment) for comment in world.github.comments]
    world.check()
    assert "## Passed" in world.github.comments[-1]["body"]
    world.push(BREAKING)
    world.check()
    assert world.github.comments[:-1] == others and "## Rejected" in world.github.comments[-1]["body"]


def test_a_job_for_an_older_commit_leaves_the_comment(world: World) -> None:
    world.open(HARMLESS)
    workspace, head = world.check_out(), world.github.head
    world.push(BREAKING)
    assert world.check(workspace=workspace, head=head).is_green
    assert world.github.comments == []


def test_a_fork_gets_the_summary_and_stays_green(world: World) -> None:
    world.open(HARMLESS)
    world.as_fork()
    job = world.check()
    assert job.is_green and "## Passed" in job.summary and world.github.comments == []
    assert [each["annotation_level"] for each in job.annotations() if "comment" in each["message"]] == [
        "notice"
    ]


def test_the_comment_can_be_turned_off(world: World) -> None:
    world.open(HARMLESS)
    assert world.check(inputs={"comment": "false"}).is_green and world.github.comments == []


def test_a_long_page_is_cut_between_lines(world: World) -> None:
    world.open(HARMLESS)
    line = "- `@maintainer ééé`"
    # mendgate appends to the summary, so this starts it with 2 MB.
    fill = f"yes -- '{line}' | head -n 90000 >\"${{word#*=}}\""
    world.release(f"for word; do case $word in --summary=*) {fill};; esac; done")
    job = world.check()
    (comment,) = world.github.comments
    for page, limit in [(comment["body"], 65536), (job.summary, 1024 * 1024)]:
        assert limit * 0.9 < len(page.encode()) <= limit
        assert "This page is cut short" in page and page.endswith(line)
