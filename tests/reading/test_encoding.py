import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memwarden.reading.encoding import TwoEncodings, decode, source_text
from memwarden.tasks.edits import Place, Rewrite, edited
from memwarden.tasks.markdown import parse

TITLES = [
    *((encoding, "Ship 🚀 ✓✔→") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
    ("utf-16", "上传不了文件"),
    ("cp1252", "Café"),
    ("cp1252", "Don’t change the price in €"),
    ("cp1252", "Größe ändern"),
    ("cp1251", "Исправить вход"),
    ("cp1251", "Обновить README"),
    ("shift_jis", "ログインを修正"),
    ("shift_jis", "表示"),
]


def ticked(raw):
    document = parse(decode(raw).text)
    return edited(
        raw, [Rewrite(place=Place.of(document.items[0], document), id="t_1", ticked=True)]
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("encoding", "title"), TITLES)
def test_a_brief_task_file_reads_and_a_tick_changes_only_its_line(encoding, title, newline):
    raw = f"- [ ] {title}{newline}- [ ] Next{newline}".encode(encoding)
    after = f"- [x] {title} <!-- t_1 -->{newline}- [ ] Next{newline}".encode(encoding)
    assert ticked(raw) == after
    for saved in (raw, after):
        assert [item.title for item in parse(decode(saved).text).items] == [title, "Next"]


def test_a_character_with_two_codes_keeps_the_one_that_it_was_saved_with():
    other = b"- [ ] \xfb\xfc" + "橋さんに確認する\n".encode("cp932")
    assert ticked("- [ ] ログインを修正\n".encode("cp932") + other).endswith(other)


@settings(derandomize=True, deadline=None)
@given(st.text().filter(lambda text: not text.startswith("\ufeff") and "\r" not in text))
def test_utf8_is_never_read_as_anything_else(text):
    assert decode(text.encode()).text == source_text(text.encode()) == text


@pytest.mark.parametrize(
    "raw",
    [
        *(
            "- [ ] a\n".encode("utf-16") + line
            for line in (b"- [ ] b\n", b"- [ ] bc\n", b"notes\n")
        ),
        "- [ ] a\n".encode("utf-16") + b"- [ ] b\n" + "- [ ] c\n".encode("utf-16-le"),
        "- [ ] a\n".encode("utf-8-sig") + "- [ ] é\n".encode("cp1252"),
    ],
)
def test_a_file_in_two_encodings_is_named_as_such(raw):
    with pytest.raises(TwoEncodings, match="part of it is in another encoding"):
        decode(raw)


def test_any_bytes_are_source_text():
    assert "needle\n" in source_text(b"\x81\x98\xff needle\r\n\x81")
