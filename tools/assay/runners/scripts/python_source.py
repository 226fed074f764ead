"""A Python file as assay's generator of mutants reads it: its bytes, its syntax tree, and the way between them.

ast counts columns in UTF-8, whatever the file's encoding, and knows nothing of a BOM or of CRLF. Here a place is an
index into the decoded text, which keeps the file's own line ends, and it becomes a byte offset only at the end.
"""

from __future__ import annotations

import ast
import codecs
import io
import re
import tokenize
import warnings
from typing import NamedTuple, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]  # noqa: UP007 (it is evaluated, also by Python 3.8)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

KERNEL_MAKER = re.compile(r"(^|\.)(triton|gluon)[\w.]*[._]jit$")
BETWEEN_OPERANDS = re.compile(r"(?:[\s()\\]|#[^\r\n]*)*")


class Span(NamedTuple):
    begin: int
    end: int


class Edit(NamedTuple):
    span: Span
    text: str


class Source:
    def __init__(self, data: bytes) -> None:
        """Raises SyntaxError, ValueError, RecursionError or MemoryError for what Python would not compile."""
        self.bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self.encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0].replace("-sig", "")
        self.lines = [line.decode(self.encoding) for line in data[len(self.bom) :].splitlines(keepends=True)]
        self.text = "".join(self.lines)
        if self.encode(self.text) != data:
            raise ValueError(f"the file does not come back the same from {self.encoding}")
        self.starts = [0]
        self.byte_starts = [len(self.bom)]
        for line in self.lines:
            self.starts.append(self.starts[-1] + len(line))
            self.byte_starts.append(self.byte_starts[-1] + len(line.encode(self.encoding)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(re.sub(r"\r\n?", "\n", self.text))
        self.imported = imported_names(self.tree)
        self.jitted_by_call = {self.name_of(call.args[0]) for call in self.calls_of(KERNEL_MAKER) if call.args}

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)

    def place(self, line: int, column: int) -> int:
        return self.starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())

    def span(self, node: ast.expr | ast.stmt) -> Span:
        end = self.place(node.end_lineno or 0, node.end_col_offset or 0)
        return Span(self.place(node.lineno, node.col_offset), end)

    def byte_span(self, node: ast.expr | ast.stmt) -> Span:
        def offset(line: int, place: int) -> int:
            return self.byte_starts[line - 1] + len(self.text[self.starts[line - 1] : place].encode(self.encoding))

        span = self.span(node)
        return Span(offset(node.lineno, span.begin), offset(node.end_lineno or 0, span.end))

    def text_of(self, node: ast.expr | ast.stmt) -> str:
        return self.edited(self.span(node), [])

    def operand(self, node: ast.expr) -> str:
        """Its text, in a form that stays one operand wherever it is put."""
        text = self.text_of(node)
        is_atom = isinstance(node, (ast.Name, ast.Attribute, ast.Subscript, ast.Call))
        return text if is_atom and not re.search(r"[\r\n]", text) else f"({text})"

    def edited(self, span: Span, edits: list[Edit]) -> str:
        """The edits lie inside the span and do not overlap. Those of one place keep their order."""
        pieces, at = [], span.begin
        for edit in sorted(edits, key=lambda edit: edit.span.begin):
            pieces += [self.text[at : edit.span.begin], edit.text]
            at = edit.span.end
        return "".join([*pieces, self.text[at : span.end]])

    def replacing(self, node: ast.expr | ast.stmt, part: ast.expr, text: str) -> str:
        return self.edited(self.span(node), [Edit(self.span(part), text)])

    def next_token(self, place: int) -> int:
        """Where the next token starts that is no parenthesis."""
        match = BETWEEN_OPERANDS.match(self.text, place)
        return match.end() if match else place

    def operator_after(self, left: ast.expr, right: ast.expr, text: str) -> Edit:
        begin = self.next_token(self.span(left).end)
        before_right = self.text[begin : self.span(right).begin]
        operator = re.match(r"is(?:[\s\\]|#.*)+not\b|not(?:[\s\\]|#.*)+in|is|in|and|or|[^\s(\\#]+", before_right)
        return Edit(Span(begin, begin + (operator.end() if operator else 0)), text)

    def name_of(self, node: ast.expr) -> str:
        """Its dotted name with imports followed, as "triton.language.load". A part that is no name is empty."""
        if isinstance(node, ast.Attribute):
            return f"{self.name_of(node.value)}.{node.attr}"
        return self.imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def calls_of(self, name: re.Pattern[str]) -> list[ast.Call]:
        calls = [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]
        return [call for call in calls if name.search(self.name_of(call.func))]

    def decorator_name(self, decorator: ast.expr) -> str:
        return self.name_of(decorator.func if isinstance(decorator, ast.Call) else decorator)

    def jit_decorator(self, function: Function) -> ast.expr | None:
        return next((each for each in function.decorator_list if KERNEL_MAKER.search(self.decorator_name(each))), None)

    def is_kernel(self, function: Function) -> bool:
        return self.jit_decorator(function) is not None or function.name in self.jitted_by_call


def imported_names(tree: ast.Module) -> dict[str, str]:
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update({alias.asname: alias.name for alias in node.names if alias.asname})
        elif isinstance(node, ast.ImportFrom):
            names.update({alias.asname or alias.name: f"{node.module or ''}.{alias.name}" for alias in node.names})
    return names
