"""The page in a real browser: `make test-page`. With SCREENSHOTS set to a folder, it leaves pictures there."""

import asyncio
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.core import i18n
from bot.doors.page import page as view
from tests.doors.page import chinese_tavern
from tests.support import lively
from tests.support.driver import Driver

MARKUP = '<img src=x onerror="document.title=1"></script><script>document.title=1</script>'
TABS = ("identity", "brief", "memory", "letters", "dialogues", "dreams")
VIEWS = ("today", "personas", "lessons", "topics", "chat", "tokens", "left-out", *(f"p1-{tab}" for tab in TABS))
# The lowest contrast between any visible text and what lies behind it, as WCAG reckons it.
CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => c / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour.startsWith("rgba") ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll("*")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some((each) => each.data?.trim()))
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)))
    .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""
expect.set_options(timeout=30_000)


async def write_pages(folder):
    t = Driver(folder / "home")
    async with t.tavern:
        await lively.fill(t)
        await t("post --as meadow", f"{MARKUP}\n\n![remote](http://127.0.0.1:1/a.png) [run](javascript:alert(1))")
        await t("post --as meadow", "A long report.\n" * 20 + "The haystack ends in a needle. " + "x" * 300)
        await t("memory write memory/garden/pump.md --as ridge", f"# The pump\n\n{MARKUP}")
        await t("remember 'See [the pump](memory/garden/pump.md).' --as ridge")
        await t("ding send Tim --as meadow", MARKUP)
        await t("letter write --as ridge", MARKUP)
        for language in i18n.LANGUAGES:
            i18n.use(language)
            await view.write(t.tavern, folder / f"{language}.html")
    t = Driver(folder / "chinese")
    async with t.tavern:
        await chinese_tavern.fill(t)
        await view.write(t.tavern, folder / "chinese.html")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    asyncio.run(write_pages(folder := tmp_path_factory.mktemp("pages")))
    return folder


@pytest.fixture(scope="module")
def browser(pages):  # After `pages`, since Playwright takes the thread's event loop.
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Install Chromium, or set CHROMIUM to its path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, pages):
    """Open the page. Afterwards it must have asked for nothing, and the browser must have found no fault."""
    opened, faults = [], []

    def open_page(language="en", **options):
        opened.append(page := browser.new_page(offline=True, **options))
        address = (pages / f"{language}.html").as_uri()
        page.on("request", lambda sent: sent.url.startswith((address, "data:")) or faults.append(sent.url))
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(address)
        return page

    open_page.faults = faults
    yield open_page
    for page in opened:
        page.context.close()
    assert faults == []


def go(page, name):
    page.evaluate("(name) => { location.hash = name }", name)
    expect(page.locator(".view:visible")).to_have_id(name)


@pytest.mark.parametrize(
    ("language", "scheme", "width"),
    [
        ("en", "light", 1200),
        ("en", "dark", 360),
        ("zh-TW", "dark", 1200),
        ("zh-CN", "light", 360),
        ("chinese", "light", 360),
    ],
)
def test_every_view_fits_and_can_be_read(visit, language, scheme, width):
    page = visit(language, color_scheme=scheme, viewport={"width": width, "height": 800})
    expect(page.locator("html")).to_have_attribute("lang", language.replace("chinese", "zh-TW"))
    for name in VIEWS:
        go(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert page.evaluate(CONTRAST) >= 4.5, name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{language}-{scheme}-{width}-{name}.png", full_page=True)


@pytest.mark.parametrize("language", ["zh-TW", "zh-CN"])
def test_the_frame_speaks_chinese(visit, language):
    frame = visit(language).locator("nav a, h2, #tokens th, .chart figcaption, .nothing").all_text_contents()
    assert [text for text in frame if re.search("[A-Za-z]", text)] == []


def test_users_markup_stays_text(visit):
    page = visit()
    expect(page.locator("#waiting")).to_contain_text(MARKUP)
    expect(page).to_have_title("Tim's tavern")
    assert page.locator("script:not([type='text/plain'])").count() == 1
    assert page.locator("img:not([src^='data:']), a[href^='javascript']").count() == 0


def test_the_policy_stops_what_might_slip_through(visit):
    page = visit()
    stopped = page.evaluate("""() => new Promise((resolve) => {
      const found = new Set();
      document.addEventListener("securitypolicyviolation", (event) => {
        if (found.add(event.effectiveDirective).size === 2) resolve([...found].sort());
      });
      document.body.insertAdjacentHTML("beforeend", `<img src="other.png" onerror="document.title = 1">`);
      setTimeout(() => resolve([...found]), 30000);
    })""")
    assert stopped == ["img-src", "script-src-attr"]
    expect(page).to_have_title("Tim's tavern")
    page.context.close()
    visit.faults.clear()


def test_the_chat_is_filtered_as_one_types(visit):
    page = visit()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    posts = page.locator(".post:visible")
    for typed, found in (
        ("MEADOW soil", "wetter"),
        ("灯笼", "燈籠修好了"),
        ("燈籠", "燈籠修好了"),
        ("ｎｅｅｄｌｅ", "haystack"),
    ):
        page.get_by_role("searchbox").clear()
        page.keyboard.type(typed)
        expect(posts).to_have_count(1)
        expect(posts).to_contain_text(found)
    expect(posts.get_by_role("button")).to_be_hidden()
    page.keyboard.type("z")
    expect(page.get_by_text("No message matches.")).to_be_visible()


def test_a_tag_finds_a_post_with_its_small_image(visit):
    go(page := visit(), "chat")
    page.get_by_label("Tag").select_option("garden")
    expect(page.locator(".post:visible")).to_have_count(1)
    expect(page.get_by_alt_text("moisture.png")).to_have_js_property("naturalWidth", 480)


def test_a_reply_leads_to_what_it_answers_though_that_is_filtered_out(visit):
    go(page := visit(), "chat")
    page.get_by_role("searchbox").fill("north one")
    expect(page.locator(".post:visible")).to_have_count(1)
    page.locator(".reply:visible").click()
    expect(page.locator(".post.sought")).to_contain_text("which bed")
    expect(page.locator(".post.sought")).to_be_in_viewport()


def test_a_long_post_unfolds(visit):
    go(page := visit(), "chat")
    page.locator(".unfold:visible").click()
    expect(page.locator(".post .prose", has_text="haystack")).to_have_css("max-height", "none")


def test_a_pointer_in_memory_opens_its_file(visit):
    go(page := visit(), "p1-memory")
    page.get_by_role("link", name="the pump").click()
    expect(page.get_by_role("heading", name="The pump")).to_be_in_viewport()


def test_a_dialogue_has_two_sides_and_keeps_its_seal(visit):
    go(page := visit(), "p1-dialogues")
    question, answer, sealed = page.locator(".turn:visible").all()
    assert question.bounding_box()["x"] == sealed.bounding_box()["x"] < answer.bounding_box()["x"]
    expect(sealed).to_contain_text("Sealed")
    assert lively.SEALED not in page.content()


def test_the_keyboard_alone_reaches_an_old_letter_and_the_way_back(visit):
    page = visit()

    def press_enter_on(selector):
        for _step in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {selector}")

    press_enter_on("[href='#personas']")
    expect(page.locator(".masthead [aria-current]")).to_have_text("Personas")
    for tab in ("identity", "letters"):
        press_enter_on(f"[href='#p1-{tab}']")
        expect(page.locator(f"#p1-{tab} [aria-current]")).to_be_focused()
    press_enter_on("details:last-of-type > summary")
    expect(page.locator("#p1-letters .prose", has_text="Day 1 went well")).to_be_visible()
    page.go_back()
    expect(page.locator(".view:visible")).to_have_id("p1-identity")


def test_it_can_be_read_without_scripts(visit):
    page = visit(java_script_enabled=False)
    expect(page.locator(".view:visible")).to_have_id("today")
    page.goto(f"{page.url}#tokens")
    expect(page.locator(".view:visible")).to_have_id("tokens")


@pytest.fixture
def phone(visit):
    """The Chinese tavern's page, at a phone's width."""
    return visit("chinese", viewport={"width": 360, "height": 740}, permissions=["clipboard-read", "clipboard-write"])


def clipboard(page):
    expect(page.locator("#copied")).not_to_be_empty()
    return page.evaluate("navigator.clipboard.readText()")


def test_today_is_one_screen_and_its_navigation_stays(phone):
    for part in (".stuck", "#active", "#waiting li"):
        expect(phone.locator(part).first).to_be_in_viewport()
    expect(phone.locator(".stuck")).to_contain_text("rm -r 苗圃")
    expect(phone.locator("#today strong", has_text="種子")).to_have_count(1)
    expect(phone.locator(".whole summary", has_text="水泵壞了")).to_contain_text("我打算整個換掉，可以嗎？")
    phone.mouse.wheel(0, 3000)
    expect(phone.locator(".stuck")).not_to_be_in_viewport()
    expect(phone.locator(".masthead nav")).to_be_in_viewport(ratio=1)


def test_a_command_is_copied_by_the_keyboard(phone):
    phone.get_by_role("button", name="dialogue relay").focus()
    phone.keyboard.press("Enter")
    assert clipboard(phone) == "tavernkeep dialogue relay 1 --as Tim"


def test_an_entry_leads_to_the_message_that_asked_for_it_and_says_how_to_remove_it(phone):
    go(phone, "p1-memory")
    entry = phone.locator("#p1-memory li", has_text="閥門往左開")
    entry.locator(".removal").click()
    assert re.fullmatch(r"tavernkeep memory revert \w+ --entry \w+ --as ridge", clipboard(phone))
    entry.get_by_role("link", name="訊息 #").click()
    expect(phone.locator(".post.sought")).to_contain_text("請記住")
    expect(phone.locator(".post.sought")).to_be_in_viewport()
    expect(phone.get_by_alt_text("麥田.png")).to_have_js_property("naturalWidth", 64)


def test_a_minds_dream_says_how_to_undo_it_and_leads_to_its_note(phone):
    go(phone, "p1-dreams")
    expect(phone.get_by_role("button", name="dream rollback 1 --as ridge")).to_be_visible()
    phone.locator("#p1-dreams .record summary").click()
    phone.locator("#p1-dreams").get_by_role("link", name="的筆記").click()
    expect(phone.locator(".sought")).to_contain_text(chinese_tavern.DECISION)


def test_a_candidate_is_under_its_dream_and_leads_to_its_letter(phone):
    go(phone, "p2-dreams")
    candidate = phone.locator(".candidate:visible")
    expect(candidate.get_by_role("button")).to_have_text([re.compile("dream keep"), re.compile("dream drop")])
    candidate.get_by_role("link", name="號信").click()
    expect(phone.locator(".sought")).to_contain_text("濾網")


@pytest.mark.parametrize("name", ["p1-memory", "p1-dreams", "p2-dreams", "p3-brief", "lessons", "topics", "tokens"])
def test_a_chinese_page_has_no_english_and_no_machinery(phone, name):
    text = phone.evaluate(
        """(name) => {
          const view = document.getElementById(name).cloneNode(true);
          view.querySelectorAll("code, .command, .avatar, .diff > b").forEach((each) => each.remove());
          return view.textContent;
        }""",
        name,
    )
    assert re.findall(r"<!--|[A-Za-z]{3,}", re.sub(r"ridge|meadow|claude|gemini|Tim|[\w/]+\.md", "", text)) == []


def test_this_rounds_work_is_shown(phone):
    for name, texts in {
        "lessons": ("不要強推主線", "push --force", "攔下 1 次", "✋"),
        "topics": ("濾網換好了",),
        "p3-brief": ("上一封信", "被截短", "tavernkeep letter read"),
    }.items():
        go(phone, name)
        for text in texts:
            expect(phone.locator(".view:visible")).to_contain_text(text)
    go(phone, "p1-dialogues")
    for part in (".badge", "small"):
        expect(phone.locator(f"#p1-dialogues summary {part}")).to_be_in_viewport(ratio=1)


def test_the_whole_history_is_searched_and_an_old_reply_leads_there(phone):
    go(phone, "chat")
    phone.get_by_role("searchbox").fill("英伦魔法师")
    expect(phone.locator(".post strong")).to_have_text("英倫魔法師")
    phone.get_by_role("searchbox").clear()
    phone.locator("#tag").select_option("開張")
    expect(phone.locator(".post")).to_have_id("m1")
    phone.locator("#tag").select_option("")
    for _twice in range(2):
        phone.locator(".reply", has_text="#1 ").click()
        expect(phone.locator("#m1")).to_be_in_viewport()
        phone.go_back()
        expect(phone.locator(".reply", has_text="#1 ")).to_be_in_viewport()


def test_back_and_forward_restore_the_filter_and_the_place(phone):
    go(phone, "chat")
    phone.locator("#older").click()
    phone.get_by_role("searchbox").fill("北邊")
    expect(phone.locator("#shown")).to_contain_text("200 /")
    expect(phone.locator(".post").first).to_be_in_viewport()
    phone.locator("#older").click()
    phone.locator("#m251 .seq").click()
    expect(phone.locator("#m250")).to_be_in_viewport()
    phone.go_back()
    expect(phone.get_by_role("searchbox")).to_have_value("北邊")
    expect(phone.locator("#m251")).to_be_in_viewport()
    expect(phone.locator("#m250")).to_have_count(0)
    phone.go_forward()
    expect(phone.get_by_role("searchbox")).to_have_value("")
    expect(phone.locator("#m250")).to_be_in_viewport()
