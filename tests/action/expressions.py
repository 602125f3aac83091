"""The part of GitHub's expression language that our workflows use. Anything else is an error."""

import re
from typing import Any

TOKEN = re.compile(r"'[^']*'|&&|\|\||[=!]=|[!(),]|[\w.-]+|\S")
OPERATORS = {"&&": "and", "||": "or", "!": "not", "==": "==", "!=": "!=", "(": "(", ")": ")", ",": ","}
FUNCTIONS = {"cancelled": lambda: False, "startsWith": str.startswith}


def evaluate(expression: str, contexts: dict[str, Any]) -> Any:
    words = []
    for token in TOKEN.findall(expression.strip().removeprefix("${{").removesuffix("}}")):
        if token in OPERATORS:
            words.append(OPERATORS[token])
        elif token in FUNCTIONS or token.startswith("'"):
            words.append(token)
        else:
            words.append(repr(look_up(token, contexts)))
    return eval(" ".join(words), {"__builtins__": {}, **FUNCTIONS})


def look_up(path: str, contexts: dict[str, Any]) -> Any:
    value: Any = contexts
    for key in path.split("."):
        # A step that has not run has no outputs. Any other missing name is a slip.
        if path.startswith("steps.") and key not in value:
            return ""
        value = value[key]
    return value


def expand(text: object, contexts: dict[str, Any]) -> str:
    return re.sub(r"\$\{\{.*?\}\}", lambda found: str(evaluate(found[0], contexts)), str(text))
