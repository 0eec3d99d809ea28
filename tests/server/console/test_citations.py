from playwright.sync_api import expect

from tests.evidence.test_citations import RETRY
from tests.memory.test_cited import write


def test_a_memory_shows_its_code_then_its_diff_and_can_be_renewed(workspace, page, visit):
    code = RETRY.replace('"json"', '"<b>json</b>"')
    workspace.commit({"net.py": code})
    memory = write(workspace.agent())["memory"]["id"]
    visit(f"memories?status=cited&memory={memory}")
    expect(page.locator("main a.row")).to_have_count(1)
    expect(page.locator(".citation")).to_contain_text("net.py:2-5 in fetch")
    expect(page.locator(".citation pre")).to_contain_text('"<b>json</b>"')

    workspace.write({"net.py": code.replace("2 * attempt", "3 * attempt")})
    page.reload()
    expect(page.locator(".diff .good")).to_contain_text("sleep(3 * attempt)")
    page.get_by_role("button", name="Renew").click()
    expect(page.locator(".diff")).to_have_count(0)
    expect(page.locator(".citation pre")).to_contain_text("sleep(3 * attempt)")
