import pytest

from memwarden.text.words import fold, terms, words


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Call getUserById first", "get_user_by_id"),
        ("Call getUserById first", "getuserbyid"),
        ("The user_id column", "userId"),
        ("HTTPServer starts last", "http server"),
        ("See src/auth/tokens.py", "auth/tokens.py"),
        ("It fails with ECONNRESET or E0502", "e0502 econnreset"),
        ("Zoë met Søren at the café", "ZOE soren cafe\u0301"),
        ("Deploying services", "deployed service"),
        ("数据库使用PostgreSQL", "数据库 postgresql"),
        ("デプロイは金曜日に禁止", "ﾃﾞﾌﾟﾛｲ 金曜日"),
        ("我的猫很好", "猫"),
        ("डेटाबेस बंद है", "डेटाबेस"),
    ],
)
def test_other_spellings_of_a_word_give_the_same_terms(text, query):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_a_decimal_number_is_one_term():
    assert terms("12.5 of 125") == ["12.5", "125"]


def test_stop_words_are_words_but_not_terms():
    assert words("It is not the cache") == ["it", "is", "not", "the", "cache"]
    assert terms("It is not the cache") == ["cach"]


def test_folding_drops_case_and_accents_but_keeps_kana_voicing():
    assert fold("Straße É ガ") == "strasse e ガ"
