"""Messages and printouts, with their advice written as an R user would type it."""

import re

import pybridge as pb
from pybridge.core.screen import MORE
from pybridge.core.terminal import wrapped

_PHRASES = {
    MORE: "For everything, use summary() or pb_write_report().",
    "statsmodels or scikit-learn model": "fit of glm(), lrm() or coxph()",
    " (pandas or Polars)": "",
    " Model(": " pb_model(",
    " Model '':": "",
    " .model": " $model",
}
_FLAGS = re.compile(r" \(--[a-z](?:[^()]|\([^()]*\))*\)")
# An option in a sentence or a call. A term such as pupil=None is quoted, or stands in a table.
_VALUE = re.compile(
    r"((?:\A|(?<=[\w,.:] )|(?<=\w\())[a-z_0-9]+=)"
    r"(\{[^{}]*\}|\[(?:'[^']*'|[^]'])*\]|(?:True|False|None)\b)"
)
_IN_R = {"[": "c(", "{": "list(", "]": ")", "}": ")", ":": " ="}
_IN_R |= {"True": "TRUE", "False": "FALSE", "None": "NULL"}


def in_r_words(text: str) -> str:
    """Without the command line's options, and with R's names for functions and values."""

    def function(found: re.Match[str]) -> str:
        return f"pb_{found[1].lower()}" if found[1] in dir(pb) else found[0]

    def value(found: re.Match[str]) -> str:
        return found[1] + re.sub(r"'[^']*'|\w+|.", lambda x: _IN_R.get(x[0], x[0]), found[2])

    for in_python, in_r in _PHRASES.items():
        text = text.replace(in_python, in_r)
    text = re.sub(r"\bpb\.(\w+)", function, _FLAGS.sub("", text))
    return _VALUE.sub(value, re.sub(r"(?<= )\.(?=[a-z_]+\()", "$", text))


def for_console(text: str, width: int | None) -> str:
    return wrapped(in_r_words(text), width) if width else in_r_words(text)
