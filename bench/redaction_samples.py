"""Texts with labelled secrets and personal data; the samples are model-written and model-labelled."""

import base64
import json
import random
import re
import textwrap
import uuid
from pathlib import Path
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

_ALNUM = ascii_letters + digits
_ALPHABETS = {"a": _ALNUM, "b": _ALNUM + "+/", "u": _ALNUM + "-_", "d": digits, "n": digits[2:], "h": digits + "abcdef"}
_ALPHABETS |= {"l": ascii_lowercase + digits, "C": ascii_uppercase, "B": ascii_uppercase + "234567", "s": "!#%*^"}
_WORDS = ["amber", "harbor", "winter", "copper", "falcon", "meadow", "orbit", "lantern", "pickle", "summit"]

# Entries are `form=pattern`. In a pattern, {a36} is 36 draws from alphabet a, {w1} a word and {W1} a capitalised
# one, and each ? is a check digit. The forms that a pattern cannot express are in _value.
_TABLE = {
    "secret": """
        openai=sk-proj-{u74}T3BlbkFJ{u74} | openai_old=sk-{a20}T3BlbkFJ{a20} | anthropic=sk-ant-api03-{u93}AA
        github=ghp_{a36} | github_app=ghs_{a36} | github_fine=github_pat_11{a20}_{a59} | gitlab=glpat-{u20}
        aws_id=AKIA{B16} | aws_temp_id=ASIA{B16} | aws_secret={b40} | aws_session=IQoJb3JpZ2luX2Vj{b320}
        google=AIzaSy{u33} | google_access=ya29.a0{u160} | google_client=GOCSPX-{u28} | azure_storage={b86}==
        azure_client={a3}8Q~{u34} | slack=xoxb-{d13}-{d13}-{a24} | slack_hook={a24} | telegram={n1}{d9}:AA{u33}
        stripe=sk_live_51{a97} | stripe_limited=rk_live_51{a97} | stripe_hook=whsec_{a32} | shopify=shpat_{h32}
        sendgrid=SG.{u22}.{u43} | mailchimp={h32}-us14 | npm=npm_{a36} | pypi=pypi-AgEIcHlwaS5vcmc{u150}
        huggingface=hf_{a34} | groq=gsk_{a52} | digitalocean=dop_v1_{h64} | docker=dckr_pat_{u27} | vault=hvs.{u95}
        databricks=dapi{h32} | linear=lin_api_{a40} | notion=ntn_{d11}{a35} | grafana=glsa_{a32}_{h8}
        discord=MT{a24}.{u6}.{u38} | hex32={h32} | hex40={h40} | hex64={h64} | alnum32={a32} | url43={u43}
        base64={b43}= | totp={B32} | password={a7}{s1}{a6}{s1}{d1} | password_plain={a16} | password_weak={w1}{d3}
        password_human={W1}20{d2}! | password_words={w1}-{w1}-{w1}-{w1} | passphrase={w1} {w1} {w1} {w1}""",
    "email": """
        plain={w1}@example.com | dotted={w1}.{w1}@example.org | numbered={w1}_{d2}@example.net
        tagged={w1}+orders@example.com | sub={w1}.{w1}@mail.eu.example.com | role=accounts-payable@corp.example.net
        capital={W1}.{W1}@Example.com | numeric={n1}{d8}@mail.example.net | encoded={w1}.{w1}%40example.com""",
    "phone": """
        us=(415) 555-01{d2} | us_dash=312-555-01{d2} | us_dot=646.555.01{d2} | us_bare=20655501{d2}
        us_intl=+1 202-555-01{d2} | us_e164=+161755501{d2} | us_long=1-416-555-01{d2} | uk=07700 900{d3}
        uk_intl=+44 20 7946 0{d3} | uk_zero=+44 (0)161 496 0{d3} | de=030 23125{d3} | de_slash=0171/39200{d2}
        de_intl=+49 89 99998{d3} | de_00=0049 69 90009{d3} | fr=06 39 98 {d2} {d2} | fr_intl=+33 1 99 00 {d2} {d2}
        es=6{d2} {d2} {d2} {d2} | es_intl=+34 6{d2} {d3} {d3} | it=347 {d7} | nl=06-2{d7} | br=(11) 9{d4}-{d4}
        br_e164=+55219{d8} | in=98{d3} {d5} | in_intl=+91-98{d8} | jp=090-{n1}{d3}-{d4} | cn=138{d8}
        kr=010-{n1}{d3}-{d4} | ru=+7 (916) {d3}-{d2}-{d2} | au=0412 {d3} {d3} | mx=+52 55 {n1}{d3} {d4}
        ng=+234 803 {d3} {d4} | ae=+97150{d7} | se=070-174 06 {n1}{d1} | pl=+48 60{d1} {d3} {d3}""",
    "card": """
        visa=4{d14}? | visa_space=4{d3} {d4} {d4} {d3}? | visa_dash=4{d3}-{d4}-{d4}-{d3}? | master=53{d13}?
        master_space=51{d2} {d4} {d4} {d3}? | master_2=23{d2} {d4} {d4} {d3}? | amex=37{d12}?
        amex_space=34{d2} {d6} {d4}? | discover=6011-{d4}-{d4}-{d3}? | jcb=354{d1} {d4} {d4} {d3}?
        unionpay=62{d16}? | diners=36{d2} {d6} {d3}?""",
    "iban": """
        de=DE??{d18} | de_space=DE?? {d4} {d4} {d4} {d4} {d2} | gb=GB??NWBK{d14} | nl=NL??INGB0{d9}
        gb_space=GB?? BARC {d4} {d4} {d4} {d2} | fr_space=FR?? {d4} {d4} {d4} {d4} {d4} {d3} | it=IT??{C1}{d22}
        es_space=ES?? {d4} {d4} {d4} {d4} {d4} | ch_space=CH?? {d4} {d4} {d4} {d4} {d1} | no=NO??{d11}
        be_space=BE?? {d4} {d4} {d4} | pl=PL??{d24} | at_dash=AT??-{d4}-{d4}-{d4}-{d4} | nl_lower=nl??rabo0{d9}""",
}
_FORMS = {kind: dict(e.strip().split("=", 1) for e in re.split(r"[|\n]", t.strip())) for kind, t in _TABLE.items()}


def _fill(pattern: str, rng: random.Random) -> str:
    def draw(match: re.Match[str]) -> str:
        if match[1] in "wW":
            word = rng.choice(_WORDS)
            return word.title() if match[1] == "W" else word
        return "".join(rng.choices(_ALPHABETS[match[1]], k=int(match[2])))

    return re.sub(r"\{(\w)(\d+)\}", draw, pattern)


def _pem(label: str, body: str, width: int, rng: random.Random) -> str:
    lines = textwrap.wrap(_fill(body, rng), width)
    return "\n".join([f"-----BEGIN {label} KEY-----", *lines, f"-----END {label} KEY-----"])


def _value(kind: str, form: str, rng: random.Random) -> str:
    match kind, form:
        case "secret", "jwt":
            claims = {"sub": _fill("{h24}", rng), "iss": "https://auth.example.com", "exp": 1767225600}
            parts = [json.dumps(p, separators=(",", ":")).encode() for p in ({"alg": "HS256", "typ": "JWT"}, claims)]
            return ".".join(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in [*parts, rng.randbytes(32)])
        case "secret", "basic":
            return base64.b64encode(_fill("deploy:{a16}", rng).encode()).decode()
        case "secret", "uuid":
            return str(uuid.UUID(bytes=rng.randbytes(16), version=4))
        case "secret", "pem_rsa":
            return _pem("RSA PRIVATE", "MIIE{b1584}", 64, rng)
        case "secret", "pem_ssh":
            return _pem("OPENSSH PRIVATE", "b3BlbnNzaC1rZXktdjEA{b316}", 70, rng)
        case "secret", "pem_json":
            return _pem("PRIVATE", "MIIE{b1620}", 64, rng).replace("\n", "\\n")
    value = _fill(_FORMS[kind][form], rng)
    if kind == "card":
        payload = [int(c) for c in reversed(value) if c.isdigit()]
        total = sum(d if i % 2 else sum(divmod(2 * d, 10)) for i, d in enumerate(payload))
        return value.replace("?", str(-total % 10))
    if kind == "iban":
        number = "".join(str(int(c, 36)) for c in value[4:] + value[:2] + "00" if c.isalnum())
        return value.replace("??", f"{98 - int(number) % 97:02}")
    return value


def samples() -> list[tuple[str, list[tuple[str, int, int]]]]:
    """Each text with its sensitive spans as (kind, start, end), in characters and with the end excluded."""
    rng = random.Random(1)
    result = []
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        text, *rest = re.split(r"«(\w+):(\w+)»", line.replace("⏎", "\n"))
        spans = []
        for kind, form, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            value = _value(kind, form, rng)
            spans.append((kind, len(text), len(text) + len(value)))
            text += value + after
        result.append((text, spans))
    return result
