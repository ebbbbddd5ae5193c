"""The words that matter in a request and in a script: not file names, dates or variables. No I/O."""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

MAX_READ_CHARS = 20_000
STEM_CHARS = 6

_ENDING_LIST = """
csv tsv json jsonl ndjson xml ya?ml toml ini cfg conf txt md rst html? pdf docx? xlsx? pptx? odt ods eml ics
vcf log png jpe?g gif svg webp heic tiff? mp[34] mov mkv wav flac srt vtt zip tar gz tgz db sqlite3? parquet
sql bib tex gpx ofx pem crt po dat out py sh js mjs ts tsx jsx css rb pl awk go rs java c h cpp
"""
_ENDINGS = "|".join(_ENDING_LIST.split())
FILE_NAME = re.compile(rf"(?<![\w./*~-])[\w./*~-]{{0,200}}\.({_ENDINGS})\b(?![(.]\w|\()", re.I)
_QUOTED_FILE = re.compile(rf"""(["'`])[^"'`\n|;(),=]{{1,200}}\.({_ENDINGS})\1""", re.I)
_FOLDER = re.compile(r"(?<![\w./-])[\w.-]{1,80}/(?:[\w.-]{1,80}/){0,9}(?![\w/])")
_OPENED_FOLDER = re.compile(
    r"""\b(Path|listdir|scandir|makedirs|walk|glob|path\.join)\(f?["'][^"'\n]{1,200}["']"""
)
_URL = re.compile(r"https?://([\w.-]+)[^\s\"']*")
_WORD = re.compile(r"[^\W\d_]+")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_COMMENT = re.compile(r"(?m)(?:^|\s)#[ !].*$")
_BOUND = re.compile(
    r"(?m)(?:^|[;\"'])[ \t]*([\w, ]{1,80}?) ?[-+]?=(?!=)|\bfor ([\w, ()]{1,80}?) in\b"
    r"|\b(?:as|def|const|let) (\w+)|\blambda ([\w, ]{1,80}):|\bdef \w+\(([\w, ]{1,200})\)"
)
_KEY = re.compile(r"""["'](\w+)["']""")
_COLUMN = re.compile(r"\$\d+")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from \S+ )?import [^;\n]*")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ures?|est|ings?|ies|ied|ed|es|al|ly|(?<!s)s|e|y)$")
_COMPARES = r"\s[<>]=?\s(?![\w.$-]{0,80}/)|\bbetween\b|\.(?:cut|clip|[lg][te])\("
_OPERATIONS = {
    "compare": _COMPARES,
    "select": rf"{_COMPARES}|[!=]=|\[~|\b(?:if|where|grep|isna|isin)\b|(?:select|query)\(|duplicate",
    "add up": r"\bsum\b|\+[+=]|, 0\) \+|counter|counts?\(|\.size\(|uniq -c",
    "average": r"\b(?:mean|median|avg|average)\b",
    "extreme": r"(?:\b|idx|arg)(?:max|min)\(",
    "sort": r"sort|order by|most_common|value_counts|nlargest|nsmallest",
    "multiply": r"[\w)\]] [*/] [\w(.]",
    "subtract": r"[\w)\]] - [\w(.]",
    "draw": r"plot",
    "list files": r"glob|listdir|iterdir|walk\([^)]|\*\.\w",
    "write": r"save|write|\.to_(?:csv|excel|json|parquet)|\bdump\(|, .wb?.[,)]| -o ",
}

_TIMES = """
january february march april may june july august september october november december jan feb mar apr jun jul
aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday today yesterday tomorrow
tonight morning latest last next
"""
_FILLER = """
a about after again all also am an and another any are as at be been before both but by can could did do does
done each every for from get give go got had has have he her here hi his how i if in into is it its just let
like ll make me much my need new now of off ok okay on once one only onto or other our out over per please put
re run same see she should show so some tell than thank thanks that the their them then there these they this
those time to too under up us use usual ve very via want was we were what when where which who will with would
you your file files folder save write result results work
"""
_BOILERPLATE = """
python bash sh node eof py cat echo cd do done then fi print printf open read write close readlines splitlines
import sys argv os path pathlib name main self str len range enumerate list dict set append items keys values
get encoding utf newline text load loads dump dumps indent reader writer dictreader dictwriter writerow
writerows writeheader fieldnames collections strip join format csv json pandas pd true false none numpy np
matplotlib pyplot plt savefig tight layout figsize isinstance connect execute fetchall cursor
"""
_COMMON = """
total count average sort group convert merge list find check report summary number line row column data value
table output create build generate extract compute update add remove top first split replace int float round
min max lower upper re match search findall compile sub defaultdict counter key reverse glob datetime date awk
sed grep cut uniq head tail xargs curl jq month week day year document query url
parse select sql sqlite groupby index plot chart draw fix exist mkdir makedir listdir iterdir rglob basename
dirname parent recursive startswith endswith excel concat dataframe ascending agg apply assign copy axis
itertuples iterrows loc iloc isin dt timestamp timedelta isoformat fromisoformat strftime strptime subprocess
stdout capture shell shutil setdefault most common rb wb encode decode pop end begin nr rn nf any zip abs
between label normalize isna dropna astype tolist lambda http https upload src tmp srv now iter attrib
"""
_SYNONYMS = """
total sum tally subtotal; average mean avg; count many; convert turn transform; merge combine concatenate;
remove delete drop strip; duplicate dedupe deduplicate dupe; summary summarise summarize digest recap;
extract pull; check validate verify; image photo picture; resize shrink; compute calculate; create produce;
sort rank order; largest biggest; sales revenue; certificate cert
"""


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    for _ in range(2):
        word = _SUFFIX.sub("", word)
    return (word[:-1] if len(word) > 3 and word[-1] == word[-2] else word)[:STEM_CHARS]


_SAME = {_stem(word): _stem(words[0]) for words in map(str.split, _SYNONYMS.split(";")) for word in words}
_NOT_ASKED = frozenset(f"{_TIMES} {_FILLER}".split())
_NOT_DONE = _NOT_ASKED | {*_BOILERPLATE.split(), *(each.lower() for each in keyword.kwlist)}
_COMMON_TERMS = frozenset(map(_stem, _COMMON.split()))


def is_common(term: str) -> bool:
    """Whether unrelated work is likely to share it, as it is the ending of a file or the word `total`."""
    return term in _COMMON_TERMS or term.startswith((".", "run:"))


def asked_terms(text: str) -> frozenset[str]:
    text = re.sub(r"(?i)\badd(?:s|ed)? (?:\w+ )?up\b", "total", text[:MAX_READ_CHARS])
    text, _ = _without_names(_URL.sub(" ", text))
    return _terms(text, _NOT_ASKED)


def script_terms(script: str) -> frozenset[str]:
    script = re.sub(r"\\[nrt]", " ", _COMMENT.sub("", script[:MAX_READ_CHARS]))
    hosts = {f"host:{host}" for host in _URL.findall(script)}
    script, endings = _without_names(_URL.sub(" ", script))
    bound = {name for found in _BOUND.findall(script) for name in re.findall(r"\w+", " ".join(found))}
    variables = bound.difference(_KEY.findall(script))
    # A name that is called, or is an attribute, is no variable there.
    script = re.sub(r"(?<![.\w])\w+\b(?!\()", lambda name: "" if name[0] in variables else name[0], script)
    return _terms(script, _NOT_DONE) | hosts | endings | {*_COLUMN.findall(script)}


def all_words(script: str) -> frozenset[str]:
    """Unlike its terms, these include a script's comments and the names of its variables."""
    return _terms(_without_names(script[:MAX_READ_CHARS])[0], _NOT_DONE)


def libraries(script: str) -> frozenset[str]:
    return _terms(" ".join(_IMPORT.findall(script[:MAX_READ_CHARS])), _NOT_DONE)


def operations(script: str) -> frozenset[str]:
    """Return the kinds of thing that a script does, which are the same in pandas, a loop, SQL or awk."""
    code = FILE_NAME.sub(_as_path, _IMPORT.sub("", _COMMENT.sub("", script[:MAX_READ_CHARS]))).lower()
    return frozenset(f"op:{name}" for name, pattern in _OPERATIONS.items() if re.search(pattern, code))


def _as_path(name: re.Match[str]) -> str:
    """Keep a file's name from reading as an operation, and the `>` before it as a comparison."""
    return "/*.x" if "*" in name[0] else "/"


def _without_names(text: str) -> tuple[str, set[str]]:
    endings = {f".{ending.lower()}" for ending in FILE_NAME.findall(text)}
    text = _OPENED_FOLDER.sub(r"\1(", text)
    return _FOLDER.sub(" ", FILE_NAME.sub(" ", _QUOTED_FILE.sub(" ", text))), endings


def _terms(text: str, ignored: frozenset[str]) -> frozenset[str]:
    pairs = {run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(len(run) - 1)}
    letters = unicodedata.normalize("NFKD", _UNSPACED.sub(" ", text).casefold())
    words: Iterable[str] = _WORD.findall("".join(each for each in letters if not unicodedata.combining(each)))
    stems = (_stem(word) for word in words if 1 < len(word) < 40 and word not in ignored)
    return frozenset(_SAME.get(stem, stem) for stem in stems) | pairs
